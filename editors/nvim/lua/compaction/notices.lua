-- Shows the server's notices. A button of theirs becomes the command to type.
local config = require("compaction.config")
local notify = require("compaction.notify")
local state = require("compaction.state")

local M = {}

local SUBCOMMANDS = { "cancel", "compact", "doctor", "install", "microcompact", "restart", "resume", "undo", "window" }

---@param notice compaction.Notice
---@return string? command What carries out the notice's first action.
function M.next_command(notice)
  local action = notice.actions[1]
  if not action or not vim.list_contains(SUBCOMMANDS, action.command) then
    return nil
  end
  local params = action.params or {}
  local command = (":Compaction%s %s %s"):format(
    params.force and "!" or "",
    action.command,
    params.compactionId or params.agent or ""
  )
  local current = state.current()
  local is_elsewhere = notice.conversation and (not current or state.key(current) ~= state.key(notice))
  return (is_elsewhere and ":Compaction choose, then " or "") .. vim.trim(command)
end

---@param notice compaction.Notice
function M.show(notice)
  if not config.options.notices and (notice.kind == "due" or notice.kind == "automatic") then
    return
  end
  local command = M.next_command(notice)
  local message = command and ("%s (%s)"):format(notice.message, command) or notice.message
  -- Neovim wants Enter after a message of several lines, so such a one waits while the user types.
  local allowed_mode = vim.api.nvim_strwidth(message) <= vim.v.echospace and vim.api.nvim_get_mode().mode or "n"
  notify.when_not_typing(allowed_mode, function()
    local show = vim.list_contains({ "warning", "question", "due" }, notice.kind) and notify.warn or notify.info
    show(message)
  end)
end

return M
