-- The meter in the status line. It shows figures only, never conversation text.
local format = require("compaction.format")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

local CELLS = 5
local FRAME_MS = 120
local SPINNER = { "⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏" }
local LEVEL_HIGHLIGHTS = { warning = "CompactionWarning", critical = "CompactionCritical" }

local animating = false

---@param usage compaction.Usage
---@return boolean
local function is_compacting(usage)
  return usage.description.activity == "compacting"
end

---@param usage compaction.Usage
---@return string
local function describe(usage)
  if is_compacting(usage) then
    local frame = SPINNER[math.floor(vim.uv.now() / FRAME_MS) % #SPINNER + 1]
    return ("%s compacting %s"):format(frame, format.percent(usage))
  end
  local filled = format.filled_cells(usage.percent, 100, CELLS)
  local label = ("ctx %s%s %s"):format(("▰"):rep(filled), ("▱"):rep(CELLS - filled), format.percent(usage))
  if usage.pendingFork and usage.contextWindow > 0 then
    return ("%s → %d%%"):format(label, math.floor(usage.pendingFork.tokensAfter * 100 / usage.contextWindow))
  end
  return usage.description.activity and ("%s %s"):format(label, usage.description.activity) or label
end

---@return string
function M.statusline()
  local usage = state.current()
  if not usage then
    return server.problem and "ctx off" or ""
  end
  local label = describe(usage):gsub("%%", "%%%%")
  return LEVEL_HIGHLIGHTS[usage.level] and ("%%#%s# %s %%*"):format(LEVEL_HIGHLIGHTS[usage.level], label) or label
end

---Redraws the status lines, and keeps the spinner turning while a compaction runs.
function M.redraw()
  vim.cmd.redrawstatus({ bang = true })
  if animating or not vim.iter(state.list()):any(is_compacting) then
    return
  end
  animating = true
  vim.defer_fn(function()
    animating = false
    M.redraw()
  end, FRAME_MS)
end

return M
