import type { ByteRun } from "../contract/byte-run.js";
import { isIndexTable } from "../contract/places.js";
import type { Step, Transaction } from "../contract/store.js";

/** A step's first byte. Those up to DELETE_IF_MINE are about a row. */
const PUT = 1;
const PUT_IF_MINE = 2;
const EXPECT_STAMP = 3;
const DELETE = 4;
const DELETE_IF_MINE = 5;
const EXPECT_LEASE = 6;
const EXPECT_NO_LEASE = 7;
const REVOKE = 8;
/** Later row steps are on this table, or give this owner. Most batches say each only once. */
const USE_TABLE = 9;
const USE_OWNER = 10;
const COMMIT = 11;
/** Names an index table. Their sorted sets end KEYS, in the same order. */
const SORTED = 12;

/** No UTF-8 has this byte, so deleting it changes nothing. */
const NO_FIELD = "'\\255'";
/** Redis holds only a script's first write to maxmemory, and never a delete. */
export const IGNORE_MAXMEMORY = `redis.call('HDEL', KEYS[1], ${NO_FIELD})`;

/**
 * The rules of batch.ts, for Redis. KEYS are the leases and then the tables; ARGV is the shard, the sequence number,
 * the stamp, the encoded batch, and 1 if it may pass maxmemory. A lease is `sequence`, or
 * `sequence transactions rewound failed...` after a batch.
 * Redis cannot undo a script, so changes are gathered first and stored once nothing can fail.
 */
export const WRITE_SCRIPT = `
local shard, sequence, stamp, batch = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
local call, find, sub, byte, match = redis.call, string.find, string.sub, string.byte, string.match

local lease = call('HGET', KEYS[1], shard)
if not lease then return 'revoked' end
local latest = tonumber(match(lease, '^%d+'))
if sequence == latest and find(lease, ' ', 1, true) then return lease end
if sequence <= latest then return 'stale' end

local changes = {}
for index = 1, #KEYS do changes[index] = {} end
changes[1][shard] = ARGV[2]
local function get(index, key)
  local changed = changes[index][key]
  if changed == nil then return call('HGET', KEYS[index], key) end
  return changed
end

local at = 1
local function text()
  local from, stop = at, find(batch, '\\255', at, true)
  at = stop + 1
  return sub(batch, from, stop - 1)
end

local staged, count, passes, transactions, failed, current, head = {}, 0, true, 0, {}, nil, nil
local sorted = {}
local function stage(index, key, value)
  staged[count + 1], staged[count + 2], staged[count + 3] = index, key, value
  count = count + 3
end

while at <= #batch do
  local op = byte(batch, at)
  at = at + 1
  if op == ${COMMIT} then
    if passes then
      for i = 1, count, 3 do changes[staged[i]][staged[i + 1]] = staged[i + 2] end
    else
      failed[#failed + 1] = transactions
    end
    count, passes, transactions = 0, true, transactions + 1
  elseif op <= ${DELETE_IF_MINE} then
    local key = text()
    if op == ${PUT_IF_MINE} or op == ${DELETE_IF_MINE} then
      local row = get(current, key)
      if row and match(row, '^[^ ]* ([^ ]*)') ~= shard then passes = false end
    end
    if op == ${EXPECT_STAMP} then
      if match(get(current, key) or '', '^[^ ]*') ~= text() then passes = false end
    else
      stage(current, key, op <= ${PUT_IF_MINE} and head .. text())
    end
  elseif op == ${USE_TABLE} then
    current = tonumber(text())
  elseif op == ${SORTED} then
    sorted[#sorted + 1] = tonumber(text())
  elseif op == ${USE_OWNER} then
    head = stamp .. ' ' .. text() .. ' '
  elseif op == ${REVOKE} then
    local other = text()
    if match(get(1, other) or '', '^%d+') ~= text() then passes = false end
    stage(1, other, false)
  elseif (get(1, text()) ~= false) ~= (op == ${EXPECT_LEASE}) then
    passes = false
  end
end

local hashes = #KEYS - #sorted

-- Writes that change nothing meet any refusal first: of memory, of the ACL, or of a key that is no hash.
if ARGV[5] == '1' then ${IGNORE_MAXMEMORY} end
call('HSET', KEYS[1], shard, lease)
for index = 1, hashes do call('HDEL', KEYS[index], ${NO_FIELD}) end
for index = hashes + 1, #KEYS do
  call('ZADD', KEYS[index], 'XX', 0, ${NO_FIELD})
  call('ZREM', KEYS[index], ${NO_FIELD})
end

lease = ARGV[2] .. ' ' .. transactions .. (sequence > latest + 1 and ' 1' or ' 0')
if #failed > 0 then lease = lease .. ' ' .. table.concat(failed, ' ') end
if changes[1][shard] then changes[1][shard] = lease end

local function place(key, row) return row and match(row, '^[^ ]* [^ ]* (.*)') .. '\\0' .. key end
for set, index in ipairs(sorted) do
  for key, row in pairs(changes[index]) do
    local old, new = place(key, call('HGET', KEYS[index], key)), place(key, row)
    if new and new ~= old then call('ZADD', KEYS[hashes + set], 0, new) end
    if old and new ~= old then call('ZREM', KEYS[hashes + set], old) end
  end
end

-- Lua's stack takes 8,000 arguments at most.
local function send(command, key, list)
  for first = 1, #list, 2000 do call(command, key, unpack(list, first, math.min(first + 1999, #list))) end
end
for index = 1, hashes do
  local puts, size, deletes = {}, 0, {}
  for key, value in pairs(changes[index]) do
    if value then
      puts[size + 1], puts[size + 2] = key, value
      size = size + 2
    else
      deletes[#deletes + 1] = key
    end
  end
  send('HSET', KEYS[index], puts)
  send('HDEL', KEYS[index], deletes)
end
return lease
`;

/** Encodes a batch as one argument, which costs far less than 50,000 small ones. Returns its tables in KEYS order. */
export function encodeBatch(out: ByteRun, batch: readonly Transaction[]): string[] {
  const tables = new Map<string, number>();
  let table: string | undefined;
  let owner: string | undefined;
  out.length = 0;
  for (const transaction of batch) {
    for (const step of transaction) {
      if ("table" in step && step.table !== table) {
        table = step.table;
        // Lua counts from 1, and the leases come first.
        if (!tables.has(table)) tables.set(table, tables.size + 2);
        out.byte(USE_TABLE);
        out.endedText(String(tables.get(table)));
      }
      if (step.op === "put" && step.owner !== owner) {
        owner = step.owner;
        out.byte(USE_OWNER);
        out.endedText(owner);
      }
      encodeStep(out, step);
    }
    out.byte(COMMIT);
  }
  for (const [name, index] of tables) {
    if (!isIndexTable(name)) continue;
    out.byte(SORTED);
    out.endedText(String(index));
  }
  return [...tables.keys()];
}

function encodeStep(out: ByteRun, step: Step): void {
  switch (step.op) {
    case "put":
      out.byte(step.ifMine ? PUT_IF_MINE : PUT);
      out.endedText(step.key);
      out.endedText(step.value);
      break;
    case "delete":
      out.byte(step.ifMine ? DELETE_IF_MINE : DELETE);
      out.endedText(step.key);
      break;
    case "expectStamp":
      out.byte(EXPECT_STAMP);
      out.endedText(step.key);
      out.endedText(step.stamp);
      break;
    case "expectLease":
      out.byte(step.held ? EXPECT_LEASE : EXPECT_NO_LEASE);
      out.endedText(step.shard);
      break;
    case "revoke":
      out.byte(REVOKE);
      out.endedText(step.shard);
      out.endedText(String(step.sequence));
      break;
  }
}
