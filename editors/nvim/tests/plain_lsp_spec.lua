-- What the server offers an editor that has no plugin. Neovim's bare LSP client plays that editor.
local samples = require("samples")
local t = require("harness")

local function plain_client(settings)
  local shown = {}
  local id = vim.lsp.start({
    name = "plain",
    cmd = { t.binary },
    root_dir = vim.fn.getcwd(),
    init_options = settings or { followTranscripts = true },
    handlers = {
      ["window/showMessage"] = function(_, params)
        table.insert(shown, params.message)
      end,
    },
  }, { attach = false })
  local client = vim.lsp.get_client_by_id(id)
  t.await("the server", function()
    return client.initialized
  end)
  local function request(method, params)
    return client:request_sync(method, params, 30000).result
  end
  return function(command, arguments)
    request("workspace/executeCommand", { command = "compaction." .. command, arguments = arguments })
    return t.await("a message", function()
      return table.remove(shown, 1)
    end)
  end,
    request
end

t.test("commands compact a followed agent, repeat its resume command and undo", function()
  local turn = samples.transcript()
  turn(90000)
  turn(180000)
  local execute = plain_client()
  t.await("the transcript to be found", function()
    return execute("usage"):find("^Context")
  end)
  t.equal(execute("usage"), "Context: ~90% full, 180,000 of 200,000 tokens. Compaction is due.")
  for _ = 1, 2 do
    local message = execute("compact")
    assert(message:find("^Quit the agent, then run: pi %-%-session .*%(180,000 to [%d,]+ tokens%)$"), message)
  end
  t.contains(execute("usage"), "A fork of ")
  t.equal(execute("undo"), "Undone. Context: ~90% full, 180,000 of 200,000 tokens.")
  t.contains(execute("undo"), "Nothing undone: ")
  t.contains(execute("microcompact"), "Skipped: ")
end, { notices = false })

t.test("the code action shows the usage and compacts that conversation", function()
  samples.chat()
  local execute, request = plain_client()
  local start = { line = 0, character = 0 }
  local action = request("textDocument/codeAction", {
    textDocument = { uri = vim.uri_from_fname(vim.fn.getcwd() .. "/notes.md") },
    range = { start = start, ["end"] = start },
    context = { diagnostics = {} },
  })[1]
  t.contains(action.title, "of 40,000 tokens")
  t.equal(action.command, "compaction.compact")
  t.contains(execute("compact", action.arguments), "Compacted from ")
end)

t.test("without a conversation a command says what is missing", function()
  t.contains(plain_client({ followTranscripts = false })("usage"), "Set `followTranscripts`")
  t.enter_new_folder()
  t.contains(plain_client()("usage"), "Start pi, Claude Code")
end)
