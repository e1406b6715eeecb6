-- Resumes a fork. The server writes or refreshes it each time, so no path or command is kept here.
local notify = require("compaction.notify")
local requests = require("compaction.requests")

local M = {}

---@class compaction.Fork
---@field resumeCommand string[]
---@field resumeInput? string
---@field commandLine string
---@field cwd? string
---@field terminal? integer
---@field next "pasteInput"|"typeCommand"|"newTerminal"

---@return table<integer, integer> buffers The buffer of each running terminal, by the id of its process.
local function running_terminals()
  local buffers = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.b[buffer].terminal_job_pid and vim.fn.jobwait({ vim.bo[buffer].channel }, 0)[1] == -1 then
      buffers[vim.b[buffer].terminal_job_pid] = buffer
    end
  end
  return buffers
end

---@param fork compaction.Fork
---@param old? integer The terminal in which the agent ran.
local function go_on_in_terminal(fork, old)
  local program = fork.resumeCommand[1]
  local is_reused = old and fork.next ~= "newTerminal"
  if not is_reused and (vim.fn.executable(program) == 0 or vim.fn.isdirectory(fork.cwd or ".") == 0) then
    return notify.error(("Cannot start %s in %s. :Compaction copy gives the command."):format(program, fork.cwd))
  end
  if not old or vim.fn.win_gotoid(vim.fn.win_findbuf(old)[1] or 0) == 0 then
    vim.cmd("botright split")
  end
  vim.api.nvim_set_current_buf(is_reused and old or vim.api.nvim_create_buf(true, false))
  if is_reused then
    -- The brackets mark the input as pasted, so that the agent takes none of it for a key.
    local keys = fork.next == "pasteInput" and ("\27[200~%s\27[201~"):format(fork.resumeInput)
      or fork.commandLine .. "\r"
    vim.fn.chansend(vim.bo.channel, keys)
  else
    vim.fn.jobstart(fork.resumeCommand, { term = true, cwd = fork.cwd })
    pcall(vim.api.nvim_buf_delete, old or -1, { force = true })
  end
  vim.cmd.startinsert()
end

---@param usage compaction.Usage
function M.resume(usage)
  local terminals = running_terminals()
  requests.send(usage, "editor/resume", { terminals = vim.tbl_keys(terminals) }, function(fork)
    local old = terminals[fork.terminal]
    go_on_in_terminal(fork, old and vim.api.nvim_buf_is_valid(old) and old or nil)
  end)
end

---@param usage compaction.Usage
function M.copy_command(usage)
  requests.send(usage, "editor/resume", {}, function(fork)
    local has_clipboard = vim.fn.has("clipboard") == 1
    vim.fn.setreg('"', fork.commandLine)
    vim.fn.setreg(has_clipboard and "+" or '"', fork.commandLine)
    notify.info(("The command is in the %s."):format(has_clipboard and "clipboard" or "unnamed register"))
  end)
end

return M
