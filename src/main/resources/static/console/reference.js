// The page at /docs.
import { storedKey } from "./api.js";
import { startTheme } from "./theme.js";

/** @type {(options: object) => {preauthorizeApiKey(scheme: string, key: string): void}} */
const swaggerUi = Reflect.get(window, "SwaggerUIBundle");

startTheme();
const viewer = swaggerUi({
  url: "openapi.yaml",
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
  onComplete: () => storedKey() && viewer.preauthorizeApiKey("bearer", storedKey()),
});
