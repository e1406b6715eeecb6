-- Opens a summary in a buffer for editing. Writing the buffer applies the summary.
local buffers = require("compaction.buffers")
local compact = require("compaction.actions.compact")
local format = require("compaction.format")
local notify = require("compaction.notify")
local requests = require("compaction.requests")
local server = require("compaction.server")

local M = {}

local APPLY_LIMIT_MS = 30000

---@type table<integer, fun()> For each preview buffer, the function that applies it.
local apply_by_buffer = {}

---Waits for the reply, so that `:wq` keeps the buffer and its edits when applying fails.
---@param buffer integer
---@param usage compaction.Usage
---@param preview_id string
local function apply(buffer, usage, preview_id)
  local body = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
  local params = { previewId = preview_id, body = body, inAgent = true, forUser = true }
  local err, outcome = server.wait(function(callback)
    return server.request("compaction/apply", requests.with_address(usage, params), callback)
  end, APPLY_LIMIT_MS)
  local is_applied = not err and outcome.status ~= "skipped"
  vim.bo[buffer].modified = not is_applied
  vim.schedule(function()
    if is_applied then
      buffers.close(buffer)
    elseif err then
      requests.report_error(usage, err)
    end
  end)
end

---@param usage compaction.Usage
---@param outcome compaction.Outcome
local function open(usage, outcome)
  local buffer = buffers.open_editable({
    name = "preview.md",
    text = outcome.body,
    heading = (":w applies · :q! discards · %s"):format(format.size_change(outcome)),
    filetype = "markdown",
    address = usage,
  })
  vim.bo[buffer].buftype = "acwrite"
  -- The buffer starts as modified, so that ZZ applies an unedited summary and :q does not drop one by accident.
  vim.bo[buffer].modified = true
  apply_by_buffer[buffer] = function()
    apply(buffer, usage, outcome.previewId)
  end
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buffer,
    callback = function(event)
      if event.match == vim.api.nvim_buf_get_name(buffer) then
        apply_by_buffer[buffer]()
      else
        notify.warn("Only :w applies a preview. To keep a copy, yank it into a file.")
      end
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      apply_by_buffer[buffer] = nil
    end,
  })
end

---@param usage compaction.Usage
---@param instructions? string
function M.preview(usage, instructions)
  compact.run(usage, instructions, function(outcome)
    if outcome.status == "preview" then
      open(usage, outcome)
    end
  end)
end

---@param action fun(buffer: integer)
---@return fun()
local function with_open_preview(action)
  return function()
    local current = vim.api.nvim_get_current_buf()
    local buffer = apply_by_buffer[current] and current or table.maxn(apply_by_buffer)
    if apply_by_buffer[buffer] then
      action(buffer)
    else
      notify.info("No preview is open. :Compaction preview makes one.")
    end
  end
end

M.apply = with_open_preview(function(buffer)
  apply_by_buffer[buffer]()
end)

M.discard = with_open_preview(buffers.close)

return M
