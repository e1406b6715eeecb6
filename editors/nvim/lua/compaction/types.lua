---@meta
-- What the server sends, as far as the plugin reads it. docs/protocol.md is the reference.

---@class compaction.ConversationAddress
---@field workspace string A folder's URI.
---@field conversation string

---@class compaction.Usage: compaction.ConversationAddress
---@field title? string
---@field source string
---@field model? string
---@field usedTokens integer
---@field contextWindow integer
---@field windowSource "set"|"reported"|"assumed"
---@field percent integer
---@field thresholdPercent integer
---@field shouldCompact boolean
---@field level "ok"|"warning"|"critical"
---@field basis "reported"|"estimated"
---@field breakdown table<string, integer>
---@field reclaimableTokens integer
---@field phase string
---@field compactions integer
---@field followed boolean
---@field lastActive integer Milliseconds since the epoch; 0 for a fork that waits to be resumed.
---@field warnings? string[] Problems in a followed transcript.
---@field pendingFork? { tokensAfter: integer }

---@class compaction.JobStatus: compaction.ConversationAddress
---@field kind "full"|"micro"|"prefire"|"memory"
---@field trigger "auto"|"manual"
---@field state "started"|"finished"|"failed"|"cancelled"
---@field message? string

---@class compaction.Outcome
---@field status "compacted"|"preview"|"skipped"
---@field reason? string
---@field tokensBefore integer
---@field tokensAfter integer
---@field warnings? string[]
---@field cleared? string[]
---@field previewId? string
---@field body? string

---@class compaction.Context
---@field messages table[]
---@field ids string[]
---@field generation integer
---@field usage compaction.Usage
---@field warnings string[]

---@alias compaction.Error lsp.ResponseError|{ message: string }

---@alias compaction.Callback fun(err: compaction.Error?, result: any)

---A piece of text and its highlight group.
---@alias compaction.Chunk [string, string?]
