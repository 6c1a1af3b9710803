#!lua flags=no-writes,allow-stale
-- For the stock Redis exporter's -script flag. The exporter passes over the fields of INFO that Redis lacks, so this
-- hands it those that are numbers, which become redis_script_values{key="FIELD"}.
local values = {}

local function add(section, prefix)
  for name, number in redis.call("INFO", section):gmatch("\n(" .. prefix .. "[%w_]*):([%d.]+)\r") do
    table.insert(values, name)
    table.insert(values, number)
  end
end

add("storage", "")
add("persistence", "backup_")
return values
