-- Another plugin's handle on a conversation of its own. See :help compaction-api.
local requests = require("compaction.requests")
local server = require("compaction.server")
local state = require("compaction.state")

---@class compaction.ConversationOptions
---@field name string Unique within the workspace.
---@field format? "openai"|"anthropic"|"responses"|"pi"
---@field buffer? integer While the cursor is in this buffer, the meter and the commands use this conversation.

---@class compaction.Conversation: compaction.ConversationAddress
---@field package format? string
---@field generation? integer The generation of the last context that `context` returned.
local Conversation = {}
Conversation.__index = Conversation

---@param options compaction.ConversationOptions
---@return compaction.Conversation
function Conversation.new(options)
  vim.validate("options", options, "table")
  vim.validate("name", options.name, "string")
  vim.validate("format", options.format, "string", true)
  vim.validate("buffer", options.buffer, "number", true)
  local self = { workspace = server.workspace().uri, conversation = options.name, format = options.format }
  local buffer = options.buffer
  if buffer then
    state.bind_buffer(buffer == 0 and vim.api.nvim_get_current_buf() or buffer, self)
  end
  return setmetatable(self, Conversation)
end

---Sends any request of the protocol. Without a callback, a failure is shown to the user.
---@param method string
---@param params? table
---@param callback? compaction.Callback
---@return fun() cancel
function Conversation:request(method, params, callback)
  return server.request(method, requests.with_address(self, params or {}), callback or function(err)
    if err then
      requests.report_error(nil, err)
    end
  end)
end

---Sends the whole history. The server stores only what is new.
---@param messages table[]
---@param extra? { usage?: table, failedCalls?: string[] } `usage` is the provider's, for the last reply.
---@param callback? compaction.Callback
---@return fun() cancel
function Conversation:sync(messages, extra, callback)
  local params = { messages = messages, format = self.format, generation = self.generation }
  return self:request("conversation/sync", vim.tbl_extend("force", params, extra or {}), callback)
end

---Gets what to send to the model now.
---@param callback fun(err: compaction.Error?, context: compaction.Context?)
---@param options? { wait?: boolean } `wait = false` does not wait for a compaction that is due.
---@return fun() cancel
function Conversation:context(callback, options)
  return self:request("conversation/context", options, function(err, context)
    if context then
      self.generation = context.generation
    end
    callback(err, context)
  end)
end

return Conversation
