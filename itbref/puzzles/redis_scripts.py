"""The Lua that a `RedisStore` runs on the server, where nothing can come between its steps."""

# The ledger is one sorted set that never expires, so Redis keeps it whole or loses it whole. It has
# each id with its expiry as the score and, with the score -1, its own state:
#
#   server    the run of Redis that wrote it
#   newest    the latest issue time of a solution that was recorded
#   floor     a solution issued no later than this may have been recorded, and lost
#   dropped   the latest expiry of an id that was dropped
#
# Each solution of a batch has one key after the ledger's, and four arguments after the first five.
# The reply is a status, the fields of `redis_calls.Seen`, and a verdict for each solution.
RECORD = r"""
local ledger, count, cutoff = KEYS[1], #KEYS - 1, ARGV[1]
local seen_server, seen_newest = ARGV[2], tonumber(ARGV[3])
local lost_server, lost_until = ARGV[4], tonumber(ARGV[5])

local function solution(i)
    local id, expires, lifetime, issued = unpack(ARGV, 4 * i + 2, 4 * i + 5)
    return tonumber(issued), KEYS[i + 1], id, expires, lifetime
end

local info = redis.call('INFO', 'server') .. redis.call('INFO', 'replication')
local function field(text, name) return text:match('\n' .. name .. ':([^\r]*)') or '' end
local server = field(info, 'run_id') .. field(info, 'master_replid2')

local function reply(status, newest, verdicts)
    local calls = redis.call('INFO', 'commandstats')
    local writes = field(calls, 'cmdstat_zadd') .. field(calls, 'cmdstat_config|resetstat')
    return {status, server, writes, string.format('%.17g', newest), verdicts}
end

if field(info, 'role') ~= 'master' then return {'replica'} end
if field(redis.call('INFO', 'memory'), 'maxmemory_policy') ~= 'noeviction' then
    return {'evicting'}
end

-- A ledger that is missing, or is from another server, needs a floor from the caller.
local packed = redis.call('ZRANGEBYSCORE', ledger, -1, -1)[1]
local state = packed and cmsgpack.unpack(packed) or {newest = -1, floor = -1, dropped = -1}
if state.server ~= server then
    if lost_server ~= server then return reply('lost', -1, {}) end
    state.server, state.floor = server, math.max(state.floor, state.newest, lost_until)
end
-- The caller may remember a later solution than whoever set the floor knew of.
if seen_server ~= server or seen_newest > state.newest then
    state.floor = math.max(state.floor, seen_newest)
end
state.newest = math.max(state.newest, seen_newest)
for i = 1, count do state.newest = math.max(state.newest, solution(i) or -1) end

-- Redis checks `maxmemory` only at a script's first write. This one changes nothing.
local room = redis.pcall('ZADD', ledger, 'XX', 0, '')
local full = type(room) == 'table'
if full and not room.err:find('OOM') then return room end

-- Drop old ids, even if Redis is full, and a few at a time, so that no call takes long.
local old = redis.call('ZRANGEBYSCORE', ledger, 0, cutoff, 'WITHSCORES', 'LIMIT', 0, 99 + count)
state.dropped = math.max(state.dropped, tonumber(old[#old] or -1))
redis.call('ZREMRANGEBYSCORE', ledger, -1, old[#old] or -1)
redis.call('ZADD', ledger, -1, cmsgpack.pack(state))
if full then return room end

local verdicts = {}
for i = 1, count do
    local issued, key, id, expires, lifetime = solution(i)
    if redis.call('EXISTS', key) == 1 then
        verdicts[i] = 'present'
    elseif tonumber(expires) <= state.dropped or redis.call('ZSCORE', ledger, id) then
        verdicts[i] = 'dropped'
    elseif issued and issued <= state.floor then
        verdicts[i] = 'older'
    else
        redis.call('SET', key, expires, 'EX', lifetime)
        redis.call('ZADD', ledger, expires, id)
        verdicts[i] = 'added'
    end
end
return reply('done', state.newest, verdicts)
"""

# The server's time and the time since it started, in microseconds. INFO tells only in which second
# it started, by a clock that can be set. jemalloc, Redis's allocator on Linux, tells just when.
UPTIME = r"""
local time = redis.call('TIME')
local statistics = redis.pcall('MEMORY', 'MALLOC-STATS')
local now = time[1] * 1000000 + time[2]
local nanoseconds = type(statistics) == 'string' and statistics:match('\nuptime: (%d+)')
if nanoseconds then return {now, nanoseconds / 1000} end
local seconds = redis.call('INFO', 'server'):match('uptime_in_seconds:(-?%d+)')
return {now, math.max(0, seconds * 1000000 + time[2])}
"""
