-- The options of setup().
local M = {}

---@class compaction.Options
---@field cmd? string[] The server's command line.
---@field settings? table<string, any> The server's settings, which override its `config.toml`.
---@field notices? boolean Whether to say that compaction is due, or ran by itself.

local TYPES = { cmd = "table", settings = "table", notices = "boolean" }
local DEFAULTS = { cmd = { "compaction-ls" }, settings = {}, notices = true }

---@type { cmd: string[], settings: table<string, any>, notices: boolean }
M.options = DEFAULTS

---@param options compaction.Options
function M.set(options)
  vim.validate("options", options, "table")
  for name, value in pairs(options) do
    if not TYPES[name] then
      error(("compaction: no option %q; there are cmd, notices and settings (for the server's)"):format(name), 0)
    end
    vim.validate(name, value, TYPES[name])
  end
  local merged = vim.tbl_extend("force", DEFAULTS, options)
  vim.validate("cmd[1]", merged.cmd[1], "string")
  M.options = merged
end

return M
