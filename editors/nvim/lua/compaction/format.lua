-- Formats numbers, times and names, so that they look the same in every view.
local M = {}

---@param count integer
---@return string
function M.number(count)
  local grouped = ("%d"):format(count):reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", "")
  return grouped
end

---@param sizes compaction.SizeChange
---@return string
function M.size_change(sizes)
  return ("%s → %s tokens"):format(M.number(sizes.tokensBefore), M.number(sizes.tokensAfter))
end

---Turns any text into one line of at most `width` cells, without control characters.
---@param text string
---@param width integer
---@return string
function M.one_line(text, width)
  local flat = vim.trim((text:gsub("[%z\1-\32\127]+", " ")))
  if vim.api.nvim_strwidth(flat) <= width then
    return flat
  end
  local cut = vim.fn.strcharpart(flat, 0, width - 1)
  while vim.api.nvim_strwidth(cut) >= width do
    cut = vim.fn.strcharpart(cut, 0, vim.fn.strchars(cut) - 1)
  end
  return cut .. "…"
end

---@param time integer Milliseconds since the epoch.
---@return string
function M.time_ago(time)
  local seconds = os.time() - math.floor(time / 1000)
  for _, unit in ipairs({ { 86400, "day" }, { 3600, "hour" }, { 60, "minute" } }) do
    if seconds >= unit[1] then
      return ("%d %s%s ago"):format(seconds / unit[1], unit[2], seconds >= 2 * unit[1] and "s" or "")
    end
  end
  return "just now"
end

---The percentage gets a tilde if the window's size is only assumed.
---@param usage compaction.Usage
---@return string
function M.percent(usage)
  return ("%s%d%%"):format(usage.windowSource == "assumed" and "~" or "", usage.percent)
end

---How many of a bar's `cells` are filled by `part` of `whole`. A part above zero fills at least one.
---@param part number
---@param whole number
---@param cells integer
---@return integer
function M.filled_cells(part, whole, cells)
  if part <= 0 or whole <= 0 then
    return 0
  end
  return math.max(1, math.min(cells, math.floor(part / whole * cells + 0.5)))
end

return M
