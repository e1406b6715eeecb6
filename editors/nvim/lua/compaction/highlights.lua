-- The plugin's highlight groups.
local M = {}

local LINKS = {
  CompactionTitle = "Title",
  CompactionMuted = "Comment",
  CompactionKey = "Special",
  CompactionBar = "DiagnosticInfo",
  CompactionBarEmpty = "NonText",
  CompactionBarOk = "DiagnosticOk",
  CompactionBarWarning = "DiagnosticWarn",
  CompactionBarCritical = "DiagnosticError",
}

---Defines a group with a coloured background, since coloured text alone is unreadable on many status lines.
---@param name string
---@param source string The group whose text colour becomes the background.
local function define_badge(name, source)
  local colour = vim.api.nvim_get_hl(0, { name = source, link = false })
  vim.api.nvim_set_hl(0, name, {
    default = true,
    bold = true,
    bg = colour.fg,
    fg = vim.o.background == "dark" and "Black" or "White",
    ctermbg = colour.ctermfg,
    ctermfg = "Black",
  })
end

function M.define()
  for name, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, name, { default = true, link = link })
  end
  define_badge("CompactionWarning", "DiagnosticWarn")
  define_badge("CompactionCritical", "DiagnosticError")
end

return M
