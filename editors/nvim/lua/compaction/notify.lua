-- Messages to the user.
local M = {}

-- A warning or an error is not cleared for this long, so that the user can read it.
local MIN_DISPLAY_NS = 2e9

local protected_until = 0

---Clears the message area, since Neovim asks the user to press Enter when one message follows another.
function M.clear_message_area()
  if vim.uv.hrtime() >= protected_until then
    vim.cmd.redraw()
  end
end

---@param level integer
---@return fun(message: string)
local function notifier(level)
  return function(message)
    M.clear_message_area()
    if level > vim.log.levels.INFO then
      protected_until = vim.uv.hrtime() + MIN_DISPLAY_NS
    end
    vim.notify(message, level, { title = "Compaction" })
  end
end

M.info = notifier(vim.log.levels.INFO)
M.warn = notifier(vim.log.levels.WARN)
M.error = notifier(vim.log.levels.ERROR)

---Runs `action` once the user is in Normal mode or in `allowed_mode`.
---@param allowed_mode string
---@param action fun()
function M.when_not_typing(allowed_mode, action)
  if vim.list_contains({ "n", "nt", allowed_mode }, vim.api.nvim_get_mode().mode) and vim.fn.getcmdwintype() == "" then
    return action()
  end
  vim.api.nvim_create_autocmd("ModeChanged", {
    once = true,
    callback = vim.schedule_wrap(function()
      M.when_not_typing(allowed_mode, action)
    end),
  })
end

return M
