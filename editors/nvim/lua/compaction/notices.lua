-- Notices that no command asked for: compaction is due, or an automatic compaction has ended.
local config = require("compaction.config")
local format = require("compaction.format")
local notify = require("compaction.notify")
local state = require("compaction.state")

local M = {}

-- The notice waits this long, because it is not needed if an automatic compaction starts meanwhile.
local DUE_GRACE_MS = 500
-- Only recently active conversations are announced. Otherwise an old, full one would be announced at every start.
local RECENT_SECS = 15 * 60

---@type table<string, true>
local announced = {}
---@type table<string, string>
local last_failure = {}

---Announces once that compaction is due. It does so again only after usage has dropped below the warning level.
---@param usage compaction.Usage
function M.on_usage(usage)
  local key = state.key(usage)
  if usage.level == "ok" then
    announced[key] = nil
  end
  if not usage.shouldCompact or announced[key] or format.seconds_since(usage.lastActive) > RECENT_SECS then
    return
  end
  announced[key] = true
  vim.defer_fn(function()
    local now = state.get(usage)
    if
      config.options.notices
      and now
      and now.shouldCompact
      and not now.pendingFork
      and not state.is_compacting(now)
    then
      local advice = now == state.current() and ":Compaction compact frees it." or "Pick it with :Compaction choose."
      notify.warn(("%s's context is %s full. %s"):format(format.source_name(now), format.percent(now), advice))
    end
  end, DUE_GRACE_MS)
end

---Announces the end of an automatic compaction. A manual one is reported by the command that started it.
---@param status compaction.JobStatus
function M.on_job_status(status)
  if status.trigger ~= "auto" or status.kind ~= "full" then
    return
  end
  local key, reason = state.key(status), status.message or "see :Compaction log"
  if status.state == "failed" and last_failure[key] ~= reason then
    last_failure[key] = reason
    notify.error("Automatic compaction failed: " .. reason)
  elseif status.state == "finished" then
    last_failure[key] = nil
    if config.options.notices then
      notify.info("Compacted automatically. :Compaction undo reverts it.")
    end
  end
end

return M
