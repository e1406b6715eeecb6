-- A context meter and compaction for LLM conversations. See :help compaction.
local M = {}

---@param options? compaction.Options
function M.setup(options)
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.notify("The compaction plugin needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  end
  require("compaction.config").set(options or {})
  local highlights = require("compaction.highlights")
  local server = require("compaction.server")

  local group = vim.api.nvim_create_augroup("compaction", {})
  vim.api.nvim_create_autocmd("ColorScheme", { group = group, callback = highlights.define })
  vim.api.nvim_create_autocmd("DirChanged", { group = group, pattern = "global", callback = server.follow_cwd })
  vim.api.nvim_create_autocmd({ "BufEnter", "TermLeave" }, {
    group = group,
    pattern = "term://*",
    callback = function()
      server.find_terminal_agent()
    end,
  })
  vim.api.nvim_create_autocmd("User", {
    group = group,
    pattern = "CompactionUpdate",
    callback = require("compaction.meter").redraw,
  })
  vim.api.nvim_create_user_command("Compaction", function(call)
    require("compaction.command").run(call)
  end, {
    nargs = "*",
    range = true,
    bang = true,
    desc = "Meter and compact an LLM conversation",
    complete = function(...)
      return require("compaction.command").complete(...)
    end,
  })
  highlights.define()
  server.start()
end

---The meter in 'statusline' syntax; empty without a conversation.
---@return string
function M.statusline()
  return require("compaction.meter").statusline()
end

---The usage of the conversation that the meter shows.
---@return compaction.Usage?
function M.usage()
  local usage = require("compaction.state").current()
  return usage and vim.deepcopy(usage)
end

---A handle through which a plugin has its conversation metered and compacted.
---@param options compaction.ConversationOptions
---@return compaction.Conversation
function M.conversation(options)
  return require("compaction.conversation").new(options)
end

return M
