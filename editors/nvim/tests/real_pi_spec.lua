-- The real pi in one of Neovim's terminals, against a scripted model.
local t = require("harness")

t.limit_ms = 120000

local TITLE = "# Summary of the conversation so far"

local function start_model()
  local is_ready = false
  local model = vim.system({ t.plugin .. "/../../tests/agents/inside/serve-pi", vim.env.HOME }, {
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
local function say(terminal, words)
  t.enter_in(terminal, words)
  t.terminal_shows(terminal, "Answered: " .. words:match("%S+"))
  return table.concat(vim.fn.readfile(vim.env.HOME .. "/request.txt"), "\n")
end

local function start_pi()
  local terminal = t.terminal({ "pi" })
  t.terminal_shows(terminal, "claude")
  return terminal
end

t.test("the running pi is compacted with an edited summary, and undo gives all back", function()
  local model = start_model()
  vim.cmd("Compaction install pi")
  t.contains(t.buffer_text("agents"), "pi: installed")
  t.keys("q")
  local terminal = start_pi()
  t.terminal_shows(terminal, "0 pins")
  t.contains(say(terminal, "Weigh the crates."), "middle-of-row-0")
  t.usage(function(usage)
    return usage.agent.adapter == "running" and usage.usedTokens > 30000
  end)

  vim.cmd("Compaction preview")
  t.buffer_text("preview.md")
  t.keys("GoThe scale is off.<Esc>ZZ")
  t.message("^pi “Weigh the crates.”: Compacted .* in the running pi")
  local compacted = say(terminal, "Second, count them.")
  t.contains(compacted, TITLE)
  t.contains(compacted, "The scale is off.")
  t.lacks(compacted, "middle-of-row-0")

  vim.cmd("Compaction undo")
  t.message("Went back .* in the running pi")
  local restored = say(terminal, "Third, sell them.")
  t.contains(restored, "middle-of-row-0")
  t.contains(restored, "Second, count them.")
  t.lacks(restored, TITLE)

  vim.cmd("Compaction doctor")
  assert(t.buffer_text("agents"):find("pi [^\n]*: active"), t.text())
  t.keys("q")
  vim.cmd("Compaction uninstall")
  t.contains(t.buffer_text("agents"), "pi: uninstalled")
  model:write(nil)
end)

t.test("without the adapter pi restarts from a fork in its own window, and undo leads back by another", function()
  local model = start_model()
  local terminal = start_pi()
  say(terminal, "Weigh the crates.")
  t.usage(function(usage)
    return usage.usedTokens > 30000
  end)
  local function resume_after(command)
    vim.cmd("Compaction " .. command)
    t.message(":Compaction resume")
    vim.cmd("Compaction resume")
    t.await("the new terminal", function()
      return not vim.api.nvim_buf_is_valid(terminal)
    end)
    terminal = vim.api.nvim_get_current_buf()
    t.terminal_shows(terminal, "Answered:")
  end

  resume_after("compact")
  local compacted = say(terminal, "Second, count them.")
  t.contains(compacted, TITLE)
  t.lacks(compacted, "middle-of-row-0")
  t.usage(function(usage)
    return usage.forkOf
  end)
  t.await("the chain to be one conversation", function()
    return #require("compaction.state").list() == 1
  end)

  resume_after("undo")
  local restored = say(terminal, "Third, sell them.")
  t.contains(restored, "middle-of-row-0")
  t.contains(restored, "Second, count them.")
  t.lacks(restored, TITLE)
  t.equal(#vim.api.nvim_list_wins(), 2)
  model:write(nil)
end)
