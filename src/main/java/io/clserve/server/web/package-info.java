/** The routes, and the writers of their results. Nothing imports it. */
@NullMarked
package io.clserve.server.web;

import org.jspecify.annotations.NullMarked;
