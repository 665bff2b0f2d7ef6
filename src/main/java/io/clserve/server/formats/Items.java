package io.clserve.server.formats;

import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Shape;

/**
 * What an npy file says of items that are not plain numbers.
 *
 * @param type has a member for each field of a structured array, and none if the items are only
 *     bytes
 */
public record Items(ElementType type, Shape shape) {}
