-- Loads a site's script and serves calls of it. src/lua/script.cc is the other end, and
-- src/lua/value.h describes the messages.
local from_caller, to_caller, set_busy = ...

-- The script shares this Lua state, and may redefine any global.
local error, ipairs, load, next, pcall, rawget = error, ipairs, load, next, pcall, rawget
local select, setmetatable, tonumber, tostring, type = select, setmetatable, tonumber, tostring, type
local concat, pack, unpack = table.concat, table.pack, table.unpack
local format, pack_bytes, unpack_bytes = string.format, string.pack, string.unpack
local math_type, modf, exit, stdout = math.type, math.modf, os.exit, io.stdout

-- Messages

local LAYOUTS = { b = "=B", i = "=i8", f = "=d", s = "=s4", o = "=i8", t = "=i8" }

local function encode(value)
    local tag = "s"
    if value == nil then
        return "n"
    elseif type(value) == "boolean" then
        tag, value = "b", value and 1 or 0
    elseif type(value) == "number" then
        tag = math_type(value) == "integer" and "i" or "f"
    end
    return tag .. pack_bytes(LAYOUTS[tag], value)
end

local function is_plain(value)
    return value == nil or type(value) == "boolean" or type(value) == "number" or type(value) == "string"
end

local function send(...)
    local parts = pack(...)
    for i = 1, parts.n do parts[i] = encode(parts[i]) end
    to_caller:write(pack_bytes("=s4", concat(parts)))
    to_caller:flush()
end

local make_proxy, copy_table

-- Returns the values of the next message as a list, or nil if the caller has hung up.
local function receive()
    local header = from_caller:read(4)
    if header == nil then return nil end
    local bytes = from_caller:read((unpack_bytes("=I4", header)))
    local values, position = { n = 0 }, 1
    while position <= #bytes do
        local tag, value = bytes:sub(position, position), nil
        position = position + 1
        if tag ~= "n" then value, position = unpack_bytes(LAYOUTS[tag], bytes, position) end
        if tag == "b" then value = value == 1 end
        if tag == "o" then value = make_proxy(value) end
        if tag == "t" then value = copy_table(value) end
        values.n = values.n + 1
        values[values.n] = value
    end
    return values
end

-- An answer begins with an error message or nil. An error names the script's line, `level` calls up.
local function ask(level, ...)
    send(...)
    local answer = receive() or exit(1)
    if answer[1] ~= nil then error(answer[1], level + 1) end
    return answer
end

-- The caller's objects

function copy_table(handle)
    local answer, copy = ask(3, "items", handle), {}
    for i = 2, answer.n, 2 do copy[answer[i]] = answer[i + 1] end
    return copy
end

function make_proxy(handle)
    local known = {} -- The answers so far, by key. A write may change any of them.
    return setmetatable({}, {
        __index = function(_, key)
            if type(key) ~= "string" then return nil end
            known[key] = known[key] or ask(2, "get", handle, key)
            return known[key][2]
        end,
        __newindex = function(_, key, value)
            if not is_plain(value) then error(format("%s cannot be set to a %s", key, type(value)), 2) end
            known = {}
            ask(2, "set", handle, tostring(key), value)
        end,
        __pairs = function() return next, copy_table(handle) end,
    })
end

-- What scripts for Lua 5.1 rely on, which is the version that some distributions build Slurm with

_G.unpack, _G.loadstring, math.mod, string.gfind = unpack, load, math.fmod, string.gmatch
function table.getn(list) return #list end

-- Lua 5.1 formats any number with %d.
function string.format(pattern, ...)
    local ok, text = pcall(format, pattern, ...)
    if ok then return text end
    local values, position = pack(...), 0
    for conversion in tostring(pattern):gmatch("%%[-+ #%d.]*(.)") do
        position = position + (conversion == "%" and 0 or 1)
        if conversion:find("[diuxXo]") and tonumber(values[position]) then
            values[position] = modf(tonumber(values[position]))
        end
    end
    ok, text = pcall(format, pattern, unpack(values, 1, values.n))
    return ok and text or error(text, 2)
end
local lenient_format = string.format

function os.exit() error("a script may not call os.exit; it returns slurm.ERROR to refuse a job", 2) end

-- The table `slurm`

local slurm, context = {}, {}
_G.slurm = setmetatable(slurm, {
    __index = function(_, key)
        -- Returning an error that has no constant here must still refuse the job.
        if type(key) == "string" and key:find("^ESLURM") then return rawget(slurm, "ERROR") end
        return context[key]
    end,
})

-- A message whose format does not fit its values is still delivered, since it may hold a user's '%'.
local function speaker(level)
    return function(pattern, ...)
        local ok, text = pcall(lenient_format, pattern, ...)
        if not ok then
            local words = pack(pattern, ...)
            for i = 1, words.n do words[i] = tostring(words[i]) end
            text = concat(words, " ")
        end
        send("say", level, text)
    end
end
slurm.log_user, slurm.log_error, slurm.log_info = speaker("user"), speaker("error"), speaker("info")
for _, name in ipairs({ "verbose", "debug", "debug2", "debug3", "debug4" }) do
    slurm["log_" .. name] = speaker("debug")
end
function slurm.user_msg(text) send("say", "user", tostring(text)) end
function slurm.error(text) send("say", "error", tostring(text)) end
function slurm.log(level, text) send("say", level == 0 and "info" or "debug", tostring(text)) end
function slurm.time_str2mins(text) return ask(2, "minutes", tostring(text))[2] end
function slurm.get_qos_priority(name) return (context.qos_priorities or {})[name] end

local function json_string(text)
    return '"' .. tostring(text):gsub('[%c"\\]', function(c) return format("\\u%04x", c:byte()) end) .. '"'
end

local function json_object(items)
    local members = {}
    for key, value in pairs(items) do
        local text = json_string(value)
        if type(value) == "table" then
            local words = {}
            for i, word in ipairs(value) do words[i] = json_string(word) end
            text = "[" .. concat(words, ",") .. "]"
        end
        members[#members + 1] = json_string(key) .. ":" .. text
    end
    table.sort(members)
    return "{" .. concat(members, ",") .. "}"
end

local stored = {}
function slurm.cli_store(key, data) stored[key] = data end
function slurm.cli_retrieve(key) return stored[key] end
function slurm.json_cli_options(options) return json_object(options) end
function slurm.json_env() return json_object(context.environment or {}) end

-- The caller's requests

local requests = {}

function requests.load(path, text, constants)
    for name, value in next, constants do slurm[name] = value end
    package.path = package.path .. ";" .. (path:match("^(.*)/") or ".") .. "/?.lua"
    local chunk, fault = load(text:gsub("^\xEF\xBB\xBF", ""):gsub("^#", "--"), "@" .. path, "t")
    return (chunk or error(fault, 0))()
end

function requests.defines(name) return type(rawget(_G, name)) == "function" and 1 or 0 end

function requests.call(name, call_context, ...)
    context = call_context
    return _G[name](...)
end

local function serve()
    local request = receive() or exit(0, true)
    set_busy(true)
    return requests[request[1]](unpack(request, 2, request.n))
end

while from_caller:read(0) do
    local ok, result = pcall(serve)
    context = {}
    pcall(stdout.flush, stdout)
    if ok then
        send("done", tonumber(result))
    else
                local _, message = pcall(tostring, result)
        send("failed", (message:gsub("^[^:]*/([^/:]*:%d+:)", "%1"))) -- Without the file's folder.
    end
    set_busy(false)
end
