-- The :Compaction command.
local ask = require("compaction.ask")
local browse = require("compaction.actions.browse")
local compact = require("compaction.actions.compact")
local details = require("compaction.details")
local fork = require("compaction.actions.fork")
local log = require("compaction.actions.log")
local manage = require("compaction.actions.manage")
local pins = require("compaction.actions.pins")
local preview = require("compaction.actions.preview")
local recall = require("compaction.actions.recall")
local say = require("compaction.say")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

---@class compaction.Subcommand
---@field act? fun(usage: compaction.Usage, argument?: string, range?: [integer, integer]) Needs a conversation.
---@field run? fun(argument?: string) Needs none.
---@field argument? true|string[]|"file" Whether it takes one, and how that completes.

---@type table<string, compaction.Subcommand>
local SUBCOMMANDS

---@param usage compaction.Usage
local function show(usage)
  details.open(usage, function(name, shown)
    SUBCOMMANDS[name].act(shown)
  end)
end

local function restart()
  server.start()
  if not server.problem then
    say.info("Restarted compaction-ls.")
  end
end

SUBCOMMANDS = {
  apply = { run = preview.apply },
  cancel = { run = ask.cancel },
  choose = { act = manage.choose },
  compact = { act = compact.compact, argument = true },
  delete = { act = manage.delete },
  discard = { run = preview.discard },
  follow = { run = manage.follow, argument = "file" },
  history = { act = browse.history },
  instruct = { act = compact.instruct, argument = true },
  log = { run = log.show },
  memory = { run = browse.memory },
  microcompact = { act = compact.microcompact },
  phase = { act = manage.phase, argument = manage.PHASES },
  pin = { act = pins.pin, argument = true },
  pins = { act = pins.pins },
  preview = { act = preview.preview, argument = true },
  recall = { act = recall.recall, argument = true },
  restart = { run = restart },
  resume = { act = fork.resume },
  show = { act = show },
  undo = { act = compact.undo },
  window = { act = manage.window, argument = { "128k", "200k", "400k", "1M", "auto" } },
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
    say.error(("There is no :Compaction %s. See :help :Compaction."):format(name))
  elseif argument and not subcommand.argument then
    say.error((":Compaction %s takes no argument."):format(name))
  elseif subcommand.run then
    subcommand.run(argument)
  elseif usage then
    subcommand.act(usage, argument, call.range > 0 and { call.line1, call.line2 } or nil)
  elseif server.problem then
    say.error(server.problem)
  elseif not server.client() then
    say.info("compaction-ls is starting. Try again in a moment.")
  else
    say.info("No conversation here yet. Start pi, Claude Code or Codex in this folder.")
  end
end

return M
