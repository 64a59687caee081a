"""The suite's checks that cannot pass, by what they need. Any other failure fails the run."""

# Tools and resources of the suite's own example server, such as test_image_content.
FIXTURES = {
    "elicitation-sep1034-general",
    "elicitation-sep1330-general",
    "json-schema-2020-12-tool-found",
    "resources-read-binary",
    "resources-read-text",
    "resources-templates-read",
    "sep-2243-server-decode-base64",
    "sep-2243-server-no-xmcp-tool",
    "sep-2243-server-reject-invalid-param-chars",
    "sep-2243-server-reject-param-mismatch",
    "sep-2243-server-validate-param-match",
    "sep-2322-elicitation-incomplete",
    "sep-2322-list-roots-incomplete",
    "sep-2322-multi-round-r1",
    "sep-2322-multiple-inputs-incomplete",
    "sep-2322-reject-tampered-state",
    "sep-2322-request-state-incomplete",
    "sep-2322-respect-client-capabilities",
    "sep-2322-result-type-included",
    "sep-2322-sampling-incomplete",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-rejects-undeclared-capability",
    "tools-call-audio",
    "tools-call-elicitation",
    "tools-call-embedded-resource",
    "tools-call-image",
    "tools-call-mixed-content",
    "tools-call-sampling",
    "tools-call-with-progress",
}

# These may fail only on an endpoint that does not declare the capability.
CAPABILITIES = {
    "completions": {"completion-complete"},
    "logging": {"logging-set-level", "tools-call-with-logging"},
    "prompts": {
        "prompts-get-embedded-resource",
        "prompts-get-simple",
        "prompts-get-with-args",
        "prompts-get-with-image",
        "prompts-list",
        "sep-2322-non-tool-incomplete",
        "sep-2549-prompts-list-caching-hints",
    },
    "resources": {
        "resources-list",
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
    },
    "resources.subscribe": {"resources-subscribe", "resources-unsubscribe"},
}


def expected_failures(declared):
    """`declared` is the server's own list of capabilities."""

    def is_declared(capability):
        name, _, option = capability.partition(".")
        return name in declared and (not option or declared[name].get(option))

    return FIXTURES.union(*(ids for name, ids in CAPABILITIES.items() if not is_declared(name)))
