package io.clserve.shared.model;

import java.util.List;

/**
 * All that is needed to create an image.
 *
 * @param extent pixels along each of the kind's axes, outermost first
 */
public record ImageFormat(
    ImageKind kind, ChannelOrder order, ChannelType channelType, List<Long> extent) {}
