package io.clserve.server.web;

import io.clserve.server.http.Format;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** Refuses a read whose JSON the Accept header rules out with q=0, which Spring overlooks. */
@ControllerAdvice(basePackageClasses = JsonAcceptCheck.class)
final class JsonAcceptCheck implements ResponseBodyAdvice<Object> {
  @Override
  public boolean supports(
      MethodParameter result, Class<? extends HttpMessageConverter<?>> converter) {
    return result.hasMethodAnnotation(GetMapping.class);
  }

  @Override
  public @Nullable Object beforeBodyWrite(
      @Nullable Object body,
      MethodParameter result,
      MediaType type,
      Class<? extends HttpMessageConverter<?>> converter,
      ServerHttpRequest request,
      ServerHttpResponse response) {
    if (type.equalsTypeAndSubtype(MediaType.APPLICATION_JSON)) {
      Format.choose(((ServletServerHttpRequest) request).getServletRequest(), List.of(Format.JSON));
    }
    return body;
  }
}
