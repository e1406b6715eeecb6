-- :checkhealth compaction
local config = require("compaction.config")
local format = require("compaction.format")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

local function check_server()
  vim.health.start("Server")
  local client = server.client()
  if not client then
    return vim.health.error(server.problem or "compaction-ls has not answered yet.", {
      "The command is: " .. table.concat(config.options.cmd, " "),
      ":Compaction log shows what it wrote, and :Compaction restart starts it again.",
    })
  end
  local path = vim.fn.exepath(client.config.cmd[1])
  if vim.tbl_get(client.server_capabilities, "experimental", "compaction") then
    vim.health.ok(("compaction-ls %s runs from %s"):format(vim.tbl_get(client, "server_info", "version"), path))
  else
    vim.health.error(path .. " is not compaction-ls.", "Correct `cmd` in setup().")
  end
end

local function check_conversations()
  vim.health.start("Conversations in " .. server.workspace().name)
  local list = state.list()
  if #list == 0 then
    vim.health.info(server.why_empty or "None.")
  end
  -- People paste this report into bug reports, so it has no titles.
  for _, usage in ipairs(list) do
    vim.health.ok(
      ("%s, %s full, active %s"):format(
        usage.description.facts,
        format.percent(usage),
        format.time_ago(usage.lastActive)
      )
    )
    for _, note in ipairs(usage.description.notes) do
      vim.health[note.kind == "warning" and "warn" or "info"](note.message)
    end
  end
end

function M.check()
  check_server()
  check_conversations()
end

return M
