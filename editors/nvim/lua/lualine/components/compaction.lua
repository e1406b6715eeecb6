-- The meter as the lualine component "compaction", coloured so that it joins its neighbours.
local meter = require("compaction.meter")

local Component = require("lualine.component"):extend()

---@param options table
function Component:init(options)
  options.color = options.color or function()
    return (select(2, meter.read()))
  end
  Component.super.init(self, options)
end

---@return string
function Component.update_status()
  return (meter.read())
end

return Component
