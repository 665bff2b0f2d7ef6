clserve:
  data-dir: ${XDG_DATA_HOME:${HOME:${user.home}}/.local/share}/clserve
  functions-dir: ${clserve.data-dir}/functions
  work-dir: ${java.io.tmpdir}

server:
  address: 127.0.0.1
  mime-mappings:
    yaml: application/yaml
  tomcat:
    connection-timeout: 30s
    keep-alive-timeout: 75s
    max-keep-alive-requests: -1
    # For a selector as JSON.
    relaxed-query-chars: ['{', '}', '[', ']', '"']
    # A client that is still sending reads a refusal only if the server takes what it sends.
    max-swallow-size: 256MB

spring:
  application:
    name: clserve
  autoconfigure:
    # ProblemValve answers in its place.
    exclude: org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration
  main:
    banner-mode: "off"
    keep-alive: true
  threads:
    virtual:
      enabled: true
  # Bodies go straight to shared memory. These would read them first.
  servlet:
    multipart:
      enabled: false
  mvc:
    formcontent:
      filter:
        enabled: false
    publish-request-handled-events: false
    servlet:
      load-on-startup: 1
  web:
    resources:
      cache:
        cachecontrol:
          # After an upgrade, a browser would mix the console's old modules with the new.
          no-cache: true
  lifecycle:
    timeout-per-shutdown-phase: 5s

management:
  endpoints:
    web:
      exposure:
        include: health, info, prometheus, devices, pool, functions, contexts
  endpoint:
    health:
      group:
        readiness:
          include: readinessState, devices
          show-details: always
  health:
    diskspace:
      enabled: false
  info:
    java:
      enabled: true
  metrics:
    enable:
      # It needs an observation of every request. The clserve meters need none.
      http.server.requests: false
  observations:
    enable:
      tasks.scheduled: false
  tracing:
    sampling:
      probability: 0
    propagation:
      type: w3c
    baggage:
      enabled: false
    exemplars:
      include: none

logging:
  pattern:
    # The message, then the event's fields and the trace's id, where it has them.
    console: >-
      %d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %clr(%5p){} %logger{0}:
      %m%replace( %kvp){'^ $', ''}%replace( traceId="%X{traceId}"){'.*""', ''}%n%wEx
  level:
    org.apache: warn
    org.springframework: warn
    org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver: error
    org.springframework.web.servlet.PageNotFound: error
