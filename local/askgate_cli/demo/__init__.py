"""`askgate demo`: the stack, the sandbox, and a short conversation with each family."""
