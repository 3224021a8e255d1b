// Spends its time in outerWork;innerWork, as compiled code.
function innerWork(total) {
  for (let i = 0; i < 1e6; i++) total = (total * 31 + i) | 0;
  return total;
}

function outerWork(total) {
  return innerWork(total) + 1;
}

const before = process.cpuUsage();
for (let total = 0; process.cpuUsage(before).user < 1e6 * process.argv[2]; ) total = outerWork(total);
