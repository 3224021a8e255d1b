// JavaScript programs with known stacks. Usage: shares.js WORK SECONDS
const {writeSync} = require('fs');
const {runInThisContext} = require('vm');

let sink = 0;

function mix(value) {
  return (Math.imul(value, 1664525) + (value >>> 13)) | 0;
}

function heavy(count) {
  let total = sink;
  for (let i = 0; i < count; i++) total = (mix(total) + i) | 0; // the hot line
  return total;
}

class Shape {
  light(count) {
    let total = sink;
    for (let i = 0; i < count; i++) total = (Math.imul(total, 1664525) + (total >>> 13) + i) | 0;
    return total;
  }
}

const shape = new Shape();
const items = Array.from({length: 200}, (_, i) => (i * 7919) % 200);
const kept = [];

function makeClosure(seed) {
  return function shortLived() {
    const garbage = [];
    for (let i = 0; i < 300; i++) garbage.push({value: i + seed});
    kept[0] = garbage;
    return garbage.length;
  };
}

function even() {
  return heavy(200000);
}

function odd() {
  return heavy(200000);
}

let made = 0;

const works = {
  busy() {
    sink ^= heavy(3000);
    sink ^= shape.light(1000);
  },
  closures() {
    kept[1] = makeClosure(sink);
    sink ^= kept[1]();
  },
  builtins() {
    const sorted = items.slice().sort(function compare(a, b) { return a - b; });
    const text = JSON.stringify(sorted.map(function describe(item) { return {item, name: `n${item}`}; }));
    sink ^= text.replace(/[0-9]+/g, function swap(digits) { return digits.length; }).length;
  },
  nap(milliseconds) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
  },
  bursts() {
    sink ^= heavy(1000000);
    works.nap(3);
  },
  ask_kernel() {
    sink ^= process.ppid;
    works.nap(10);
  },
  // Each function is soon garbage, and a later one gets its addresses. The period is odd, so that
  // this one has the other marker.
  churn() {
    made++;
    const make = new Function('marker', `return function made_${made}() { return marker() + 1; }`);
    sink ^= make(made % 2 ? odd : even)();
    if (made % 7 === 0) global.gc();
  },
  // The same with scripts that have files, as a test runner makes them.
  reload() {
    made++;
    const source = `(marker => function made_${made}() { return marker() + 1; })`;
    sink ^= runInThisContext(source, `made_${made}.js`)(made % 2 ? odd : even)();
    // Such scripts are doubted only once many have been seen to come.
    if (process.cpuUsage().user > 600000 && made % 7 === 0) global.gc();
  },
};

function main() {
  const work = works[process.argv[2]];
  const rounds = [works.churn, works.reload].includes(work) ? 1 : 100;
  writeSync(1, 'ready\n');
  while (process.cpuUsage().user < process.argv[3] * 1e6)
    for (let i = 0; i < rounds; i++) work();
}

main();
