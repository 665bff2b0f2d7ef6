/** Controllers, request and response formats, error mapping and access. Nothing imports it. */
@NullMarked
package io.clserve.web;

import org.jspecify.annotations.NullMarked;
