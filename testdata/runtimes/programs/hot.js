// Spends its time in hotLoop.
function hotLoop(count) {
  let total = 0;
  for (let i = 0; i < count; i++) total = (total * 31 + i) % 9973;
  return total;
}

let sum = 0;
for (let round = 0; round < 1000; round++) sum += hotLoop(100000);
process.exitCode = sum < 0 ? 1 : 0;
