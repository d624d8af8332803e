// Addresses are relative, so the page works under a proxy's path prefix.
// The default validator is a public service, which must not be called.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null });
