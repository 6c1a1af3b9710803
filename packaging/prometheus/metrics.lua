#!lua flags=no-writes,allow-stale
-- For the stock Redis exporter's -script flag. The exporter passes over the fields of INFO that Redis lacks, so this
-- hands it those that are numbers, which become redis_script_values{key="FIELD"}.
local values = {}

local function add(name, number)
  table.insert(values, name)
  table.insert(values, string.format("%.17g", number))
end

local function read(section)
  local fields = {}
  for name, value in redis.call("INFO", section):gmatch("\n([%w_]+):([^\r]*)") do
    fields[name] = value
  end
  return fields
end

local function add_numbers(fields, prefix)
  for name, value in pairs(fields) do
    if name:find("^" .. prefix) and value:find("^[%d.]+$") then add(name, value) end
  end
end

local persistence, replication = read("persistence"), read("replication")
add_numbers(read("storage"), "")
add_numbers(persistence, "backup_")
add("backup_failed", persistence.backup_last_status == "err" and 1 or 0)
add("master_link_stopped", replication.master_link_stopped or 0)

-- A replica that is up to date has come at least this far. Scoria's replicas count bytes of rows, and Redis's count
-- bytes of commands. On a server that follows a Redis, master_repl_offset is neither.
local rows = replication.repl_backlog_first_byte_offset + replication.repl_backlog_histlen
local commands = replication.command_stream_active == "1" and tonumber(replication.command_stream_offset) or rows
add("offset_for_replicas", replication.repl_backlog_active == "1" and math.min(rows, commands) or commands)
return values
