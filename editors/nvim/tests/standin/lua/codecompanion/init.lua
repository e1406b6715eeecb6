-- Stands in for CodeCompanion 19.22: the shapes of its messages, and the order of its callbacks and events.
local M = {}

local chats = {}
local Chat = {}
Chat.__index = Chat

function Chat:add_callback(event, callback)
  self.callbacks[event] = callback
end

function Chat:fire(event)
  vim.api.nvim_exec_autocmds(
    "User",
    { pattern = "CodeCompanion" .. event, data = { bufnr = self.bufnr, id = self.id } }
  )
end

function Chat:add(message)
  table.insert(self.messages, message)
end

---Returns the messages and the tools that the model would get.
function Chat:submit()
  self.callbacks.on_checkpoint(self)
  local payload = { messages = vim.deepcopy(self.messages), tools = {} }
  for _, message in ipairs(payload.messages) do
    message.role = self.adapter.roles[message.role] or message.role
  end
  self.callbacks.on_submitted(self, { payload = payload })
  return payload.messages, payload.tools
end

function M.chat(adapter)
  local buffer = vim.api.nvim_create_buf(true, true)
  vim.api.nvim_set_current_buf(buffer)
  chats[buffer] = setmetatable({
    id = buffer,
    bufnr = buffer,
    callbacks = {},
    adapter = vim.tbl_extend(
      "keep",
      adapter,
      { type = "http", opts = {}, roles = { llm = "assistant", user = "user" } }
    ),
    settings = { model = "mock" },
    messages = { { role = "system", content = "Be exact." } },
  }, Chat)
  chats[buffer]:fire("ChatCreated")
  return chats[buffer]
end

function M.buf_get_chat(buffer)
  return chats[buffer]
end

return M
