-- Gives each test a folder of its own, and stands in for the user.
local t = { cases = {}, messages = {}, prompts = {} }

-- Only a failing test waits this long.
t.limit_ms = 30000
local folders = 0
local options_in_use

---`options` go to setup(); tests with equal options share a server.
function t.test(name, body, options)
  table.insert(t.cases, { name = name, body = body, options = options or {} })
end

function t.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(("expected %s\ngot      %s"):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

function t.contains(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in:\n%s"):format(part, text), 2)
  end
end

function t.lacks(text, part)
  if text:find(part, 1, true) then
    error(("expected no %q in:\n%s"):format(part, text), 2)
  end
end

function t.await(what, probe)
  local value
  vim.wait(t.limit_ms, function()
    value = value or probe()
    return value and true or false
  end, 5)
  return value or error("timed out waiting for " .. what, 2)
end

---Waits for a message and takes it off the list.
function t.message(pattern)
  return t.await("a message like " .. pattern, function()
    for index, message in ipairs(t.messages) do
      if message.text:find(pattern) then
        return table.remove(t.messages, index)
      end
    end
  end)
end

---Waits for `vim.ui.select` or `vim.ui.input`.
function t.prompt()
  return t.await("a prompt", function()
    return table.remove(t.prompts, 1)
  end)
end

---Picks the first item that contains `label`.
function t.pick(label)
  local prompt = t.prompt()
  for index, shown in ipairs(prompt.labels) do
    if shown:find(label, 1, true) then
      prompt.answer(prompt.items[index], index)
      return prompt
    end
  end
  error(("no %q among %s"):format(label, vim.inspect(prompt.labels)), 2)
end

function t.keys(keys)
  -- Silently, or typed command lines would be echoed among the results.
  vim.cmd("silent normal " .. vim.keycode(keys))
end

function t.only_one_window()
  t.await("the split to close", function()
    return #vim.api.nvim_list_wins() == 1
  end)
end

function t.text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
end

---Waits until the cursor is in a buffer of that name, and returns its text.
function t.buffer_text(name)
  t.await("the buffer " .. name, function()
    return vim.api.nvim_buf_get_name(0):gsub("^compaction://%d+%-", "") == name
  end)
  return t.text()
end

---The meter as Neovim draws it, and its highlight groups.
function t.meter()
  local drawn = vim.api.nvim_eval_statusline("%{%v:lua.require'compaction'.statusline()%}", { highlights = true })
  return vim.trim(drawn.str), vim.tbl_map(function(highlight)
    return highlight.group
  end, drawn.highlights)
end

function t.usage(probe)
  return t.await("the meter", function()
    local usage = require("compaction").usage()
    return usage and (not probe or probe(usage)) and usage
  end)
end

---A request about the conversation that the meter shows, if any.
function t.request(method, params)
  local server, usage = require("compaction.server"), require("compaction").usage() or {}
  local address = { workspace = usage.workspace or server.workspace().uri, conversation = usage.conversation }
  local err, result = server.wait(function(callback)
    return server.request(method, vim.tbl_extend("keep", params or {}, address), callback)
  end, t.limit_ms)
  return err and error(err.message, 2) or result
end

---Types a line into a terminal. An agent takes a line break that comes with the text for part of a paste.
function t.enter_in(terminal, line)
  vim.fn.chansend(vim.bo[terminal].channel, line)
  t.terminal_shows(terminal, line)
  vim.fn.chansend(vim.bo[terminal].channel, "\r")
end

function t.terminal_shows(terminal, part)
  local function screen()
    return table.concat(vim.api.nvim_buf_get_lines(terminal, 0, -1, false), "\n")
  end
  local is_shown = pcall(t.await, part, function()
    return screen():find(part, 1, true)
  end)
  assert(is_shown, ("%q is not on this screen:\n%s"):format(part, screen()))
end

---Opens a terminal in a window of its own.
function t.terminal(command)
  vim.cmd("new")
  vim.fn.jobstart(command, { term = true })
  return vim.api.nvim_get_current_buf()
end

function t.setup(options)
  options_in_use = options
  require("compaction").setup(vim.tbl_extend("keep", options, { cmd = { t.binary } }))
end

function t.enter_new_folder(name)
  folders = folders + 1
  local path = ("%s/%s-%d-%d"):format(vim.env.HOME, name or "project", vim.uv.os_getpid(), folders)
  vim.fn.mkdir(path, "p")
  vim.api.nvim_set_current_dir(path)
  return vim.fn.getcwd()
end

function t.begin(options)
  vim.cmd("stopinsert | silent! %bwipeout!")
  t.enter_new_folder()
  if not vim.deep_equal(options, options_in_use) or require("compaction.server").problem then
    t.setup(options)
  end
  t.request("conversation/list")
  t.await("the conversations", function()
    return require("compaction.server").why_empty
  end)
  t.messages, t.prompts, vim.v.errmsg = {}, {}, ""
end

---No test may leave an error behind that it did not expect.
function t.finish()
  t.equal(vim.v.errmsg, "")
  for _, message in ipairs(t.messages) do
    assert(message.level ~= vim.log.levels.ERROR, "an unexpected error: " .. message.text)
  end
end

vim.notify = function(text, level)
  table.insert(t.messages, { text = text, level = level })
end

vim.ui.select = function(items, options, answer)
  local labels = vim.tbl_map(options.format_item or tostring, items)
  table.insert(t.prompts, { text = options.prompt, items = items, labels = labels, answer = answer })
end

vim.ui.input = function(options, answer)
  table.insert(t.prompts, { text = options.prompt, default = options.default, answer = answer })
end

return t
