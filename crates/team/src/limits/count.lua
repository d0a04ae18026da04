-- Checks and charges all of one call's shared limits in one step, on this server's clock.
--
-- KEYS: the call's receipt, then a counter for each limit.
-- ARGV: `charge`, `try` or `refund`; the seconds that a receipt is kept; then for each limit the call's amount, the
-- maximum, and in milliseconds a bucket's width and how long it counts after its end.
-- Replies `ok`, or `spent INDEX MILLISECONDS TOTAL` for the limit that holds the call longest.
-- With `read` as the only argument, all KEYS are counters, and it replies their totals.
--
-- A counter is a hash: `total`, and a queue of buckets from `first` to `last`, each `EXPIRES:AMOUNT`. A receipt lists
-- the buckets that its call was charged in, so that a retry or a refund counts once.

-- Amounts have 39 digits, which Lua's numbers cannot hold. They are compared as text, and added 13 digits at a time.
local ZERO = string.rep('0', 39)

local function add(one, other, sign)
  local sum, carry = '', 0
  for from = 27, 1, -13 do
    local part = tonumber(one:sub(from, from + 12)) + sign * tonumber(other:sub(from, from + 12)) + carry
    carry = math.floor(part / 1e13)
    sum = string.format('%013.0f', part - carry * 1e13) .. sum
  end
  return carry < 0 and ZERO or sum
end

local function bucket(key, number)
  local expires, amount = string.match(redis.call('HGET', key, number) or '', '(%d+):(%d+)')
  return tonumber(expires), amount
end

local function entry(expires, amount)
  return string.format('%.0f:%s', expires, amount)
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Drops a counter's expired buckets, and gives its `total`, `first` and `last`.
local function current(key)
  local stored = redis.call('HMGET', key, 'total', 'first', 'last')
  local total, first, last = stored[1] or ZERO, tonumber(stored[2] or 1), tonumber(stored[3] or 0)
  while first <= last do
    local expires, amount = bucket(key, first)
    if expires > now then break end
    redis.call('HDEL', key, first)
    total, first = add(total, amount, -1), first + 1
    redis.call('HSET', key, 'total', total, 'first', first)
  end
  return total, first, last
end

local mode, kept_for = ARGV[1], ARGV[2]
if mode == 'read' then
  local totals = {}
  for index, key in ipairs(KEYS) do totals[index] = current(key) end
  return redis.status_reply(table.concat(totals, ' '))
end

local receipt = redis.call('GET', KEYS[1])
local limits = {}
for index = 1, #KEYS - 1 do
  local amount, max, width, lingers = unpack(ARGV, 4 * index - 1, 4 * index + 2)
  limits[index] = { key = KEYS[index + 1], amount = amount, max = max, width = tonumber(width), lingers = tonumber(lingers) }
end

if mode == 'refund' then
  local index = 0
  for number, charged in string.gmatch(receipt or '', '(%d+):(%d+)') do
    index = index + 1
    local key, amount = limits[index].key, limits[index].amount
    local expires, held = bucket(key, number)
    if expires == tonumber(charged) then
      local total = add(redis.call('HGET', key, 'total'), amount, -1)
      redis.call('HSET', key, 'total', total, number, entry(expires, add(held, amount, -1)))
    end
  end
  -- Also without a receipt: the charge may still be on its way here.
  redis.call('SET', KEYS[1], 'refunded', 'EX', kept_for)
  return redis.status_reply('ok')
end
if receipt then
  return redis.status_reply(receipt == 'refunded' and 'refunded' or 'ok')
end

local spent, longest, used = nil, -1, ZERO
for index, limit in ipairs(limits) do
  local key = limit.key
  local total, first, last = current(key)
  limit.total, limit.first, limit.last = add(total, limit.amount, 1), first, last

  local left, number = limit.total, first
  while left > limit.max do
    local expires, amount = bucket(key, number)
    left, number = amount and add(left, amount, -1) or ZERO, number + 1
    local wait = (expires or now) - now
    if wait > longest then spent, longest, used = index, wait, total end
  end
end
if spent then
  return redis.status_reply(string.format('spent %d %.0f %s', spent - 1, longest, used))
end

if mode == 'charge' then
  local charged = {}
  for index, limit in ipairs(limits) do
    local expires = now - now % limit.width + limit.width + limit.lingers
    local number, amount = limit.last + 1, limit.amount
    local latest, held = bucket(limit.key, limit.last)
    -- The latest bucket also takes the charge if this server's clock has gone back.
    if latest and latest >= expires then
      number, expires, amount = limit.last, latest, add(held, amount, 1)
    end
    redis.call('HSET', limit.key, 'total', limit.total, 'first', limit.first, 'last', number, number, entry(expires, amount))
    redis.call('PEXPIREAT', limit.key, string.format('%.0f', expires))
    charged[index] = string.format('%d:%.0f', number, expires)
  end
  redis.call('SET', KEYS[1], table.concat(charged, ' '), 'EX', kept_for)
end
return redis.status_reply('ok')
