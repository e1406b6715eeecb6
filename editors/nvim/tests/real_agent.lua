-- What the tests with a real agent share. The agent runs in one of Neovim's terminals, against a scripted model.
local t = require("harness")

t.limit_ms = 120000

local M = {}

M.TITLE = "# Summary of the conversation so far"

---Also puts the agent on PATH. The model ends when its standard input is closed.
function M.start_model(agent)
  local is_ready = false
  local model = vim.system({ t.plugin .. "/../../tests/agents/inside/serve-agent", agent, vim.env.HOME }, {
    stdin = true,
    stdout = function(_, text)
      is_ready = is_ready or text ~= nil
    end,
  })
  t.await("the model", function()
    return is_ready
  end)
  vim.env.PATH = vim.env.HOME .. "/bin:" .. vim.env.PATH
  return model
end

---Returns the last request of the turn. The model's reply repeats the first word, so each turn needs another.
function M.say(terminal, words)
  t.enter_in(terminal, words)
  t.terminal_shows(terminal, "Answered: " .. words:match("%S+"))
  return table.concat(vim.fn.readfile(vim.env.HOME .. "/request.txt"), "\n")
end

---Runs a subcommand that makes a fork, and resumes that. Returns the terminal that replaces the given one.
function M.resume_after(subcommand, terminal)
  vim.cmd("Compaction " .. subcommand)
  t.message(":Compaction resume")
  vim.cmd("Compaction resume")
  t.await("the new terminal", function()
    return not vim.api.nvim_buf_is_valid(terminal)
  end)
  local resumed = vim.api.nvim_get_current_buf()
  t.terminal_shows(resumed, "Answered:")
  return resumed
end

return M
