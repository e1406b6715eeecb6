-- The :Compaction command.
local compact = require("compaction.actions.compact")
local conversation = require("compaction.actions.conversation")
local details_window = require("compaction.details.window")
local fork = require("compaction.actions.fork")
local history = require("compaction.actions.history")
local log = require("compaction.actions.log")
local memory = require("compaction.actions.memory")
local notify = require("compaction.notify")
local pins = require("compaction.actions.pins")
local preview = require("compaction.actions.preview")
local recall = require("compaction.actions.recall")
local requests = require("compaction.requests")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

---@class compaction.Subcommand
---@field on_conversation? fun(usage: compaction.Usage, argument?: string, range?: [integer, integer])
---@field run? fun(argument?: string) For a subcommand that needs no conversation.
---@field argument? true|string[]|"file" Set if it takes an argument: free text, one of these words, or a file.

---@type table<string, compaction.Subcommand>
local SUBCOMMANDS

---@param usage compaction.Usage
local function show(usage)
  details_window.open(usage, function(name, shown)
    SUBCOMMANDS[name].on_conversation(shown)
  end)
end

local function restart()
  server.start()
  if not server.problem then
    notify.info("Restarted compaction-ls.")
  end
end

SUBCOMMANDS = {
  apply = { run = preview.apply },
  cancel = { run = requests.cancel_compactions },
  choose = { on_conversation = conversation.choose },
  compact = { on_conversation = compact.compact, argument = true },
  delete = { on_conversation = conversation.delete },
  discard = { run = preview.discard },
  follow = { run = conversation.follow, argument = "file" },
  history = { on_conversation = history.browse },
  instruct = { on_conversation = compact.compact_with_instructions, argument = true },
  log = { run = log.show },
  memory = { run = memory.open },
  microcompact = { on_conversation = compact.microcompact },
  phase = { on_conversation = conversation.set_phase, argument = conversation.PHASES },
  pin = { on_conversation = pins.pin, argument = true },
  pins = { on_conversation = pins.manage },
  preview = { on_conversation = preview.preview, argument = true },
  recall = { on_conversation = recall.recall, argument = true },
  restart = { run = restart },
  resume = { on_conversation = fork.resume },
  show = { on_conversation = show },
  undo = { on_conversation = compact.undo },
  window = { on_conversation = conversation.set_window, argument = { "128k", "200k", "400k", "1M", "auto" } },
}

---@param words string[]
---@param lead string
---@return string[]
local function starting_with(words, lead)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

---@param lead string
---@param line string
---@param column integer
---@return string[]
function M.complete(lead, line, column)
  local name = line:sub(1, column):match("Comp%a*%s+(%S+)%s")
  if not name then
    return starting_with(vim.fn.sort(vim.tbl_keys(SUBCOMMANDS)), lead)
  end
  local argument = SUBCOMMANDS[name] and SUBCOMMANDS[name].argument
  if argument == "file" then
    return vim.tbl_map(function(path)
      return (path:gsub(" ", "\\ "))
    end, vim.fn.getcompletion(lead, "file"))
  end
  return type(argument) == "table" and starting_with(argument, lead) or {}
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, rest = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local subcommand = SUBCOMMANDS[name == "" and "show" or name]
  local argument = rest ~= "" and rest or nil
  local usage = state.current()
  if not subcommand then
    notify.error(("There is no :Compaction %s. See :help :Compaction."):format(name))
  elseif argument and not subcommand.argument then
    notify.error((":Compaction %s takes no argument."):format(name))
  elseif subcommand.run then
    subcommand.run(argument)
  elseif usage then
    subcommand.on_conversation(usage, argument, call.range > 0 and { call.line1, call.line2 } or nil)
  elseif server.problem then
    notify.error(server.problem)
  elseif not server.client() then
    notify.info("compaction-ls is starting. Try again in a moment.")
  else
    notify.info("No conversation here yet. Start pi, Claude Code or Codex in this folder.")
  end
end

return M
