-- The :Compaction command.
local compact = require("compaction.actions.compact")
local conversation = require("compaction.actions.conversation")
local details_window = require("compaction.details.window")
local fork = require("compaction.actions.fork")
local history = require("compaction.actions.history")
local memory = require("compaction.actions.memory")
local notify = require("compaction.notify")
local pins = require("compaction.actions.pins")
local preview = require("compaction.actions.preview")
local recall = require("compaction.actions.recall")
local server = require("compaction.server")
local server_actions = require("compaction.actions.server")
local state = require("compaction.state")

local M = {}

local TERMINAL_LIMIT_MS = 10000
local UNKNOWN_AGENT = "This agent's conversation is not known. :Compaction choose picks it."

---@class compaction.Subcommand
---@field on_conversation? fun(usage: compaction.Usage, argument?: string, call: { bang?: boolean, range?: [integer, integer] })
---@field run? fun(argument?: string) For a subcommand that needs no conversation.
---@field argument? true|string[]|"file" Set if it takes an argument: free text, one of these words, or a file.

---@type table<string, compaction.Subcommand>
local SUBCOMMANDS

---@param usage compaction.Usage
local function show(usage)
  details_window.open(usage, function(name, shown)
    SUBCOMMANDS[name].on_conversation(shown, nil, {})
  end)
end

SUBCOMMANDS = {
  apply = { run = preview.apply },
  cancel = { on_conversation = compact.cancel },
  choose = { run = conversation.choose },
  compact = { on_conversation = compact.compact, argument = true },
  copy = { on_conversation = fork.copy_command },
  delete = { on_conversation = conversation.delete },
  discard = { run = preview.discard },
  doctor = { run = server_actions.showing_report("agent/doctor") },
  follow = { run = conversation.follow, argument = "file" },
  history = { on_conversation = history.browse },
  install = { run = server_actions.showing_report("agent/install"), argument = true },
  instruct = { on_conversation = compact.compact_with_instructions, argument = true },
  log = { run = server_actions.show_log },
  memory = { run = memory.open },
  microcompact = { on_conversation = compact.microcompact },
  phase = { on_conversation = conversation.set_phase, argument = conversation.PHASES },
  pin = { on_conversation = pins.pin, argument = true },
  pins = { on_conversation = pins.manage },
  preview = { on_conversation = preview.preview, argument = true },
  recall = { on_conversation = recall.recall, argument = true },
  restart = { run = server_actions.restart },
  resume = { on_conversation = fork.resume },
  show = { on_conversation = show },
  undo = { on_conversation = compact.undo, argument = true },
  uninstall = { run = server_actions.showing_report("agent/uninstall"), argument = true },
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
  local name = line:sub(1, column):match("Comp%a*!?%s+(%S+)%s")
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
  if not subcommand then
    return notify.error(("There is no :Compaction %s. See :help :Compaction."):format(name))
  elseif argument and not subcommand.argument then
    return notify.error((":Compaction %s takes no argument."):format(name))
  elseif subcommand.run then
    return subcommand.run(argument)
  end
  local err = vim.b.terminal_job_pid and server.wait(server.find_terminal_agent, TERMINAL_LIMIT_MS)
  local usage, is_unknown_agent = state.current()
  local problem = err and err.message or server.problem
  if problem then
    notify.error(problem)
  elseif usage then
    local range = call.range > 0 and { call.line1, call.line2 } or nil
    subcommand.on_conversation(usage, argument, { bang = call.bang, range = range })
  else
    notify.info(
      is_unknown_agent and UNKNOWN_AGENT or server.why_empty or "compaction-ls is starting. Try again in a moment."
    )
  end
end

return M
