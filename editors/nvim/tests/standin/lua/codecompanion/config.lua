return { interactions = { chat = { opts = { context_management = { enabled = true } }, tools = {} } } }
