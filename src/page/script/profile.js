// Unpacks what page_data.c wrote, and adds it up. Node 0 is the root, and nodes are in preorder.

/**
 * @typedef {{nodes: Float64Array, threads: Float64Array, values: Float64Array, whole: number}} Series
 * @typedef {object} Profile
 * @property {string[]} names of functions, by label
 * @property {string[]} objects by label
 * @property {Float64Array} kinds by label: twice its enum page_kind, plus 1 if it is inlined
 * @property {string[]} threads
 * @property {Uint32Array} labels by node
 * @property {Uint32Array} parents by node
 * @property {Uint32Array} ends by node: the one after its last descendant
 * @property {{now: Series, before: Series}[]} events
 * @typedef {{self: Float64Array, total: Float64Array, whole: number}} Sums
 */

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Unpacker {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
    }

    column() {
        const head = new DataView(this.bytes.buffer, this.bytes.byteOffset);
        const count = head.getUint32(0, true), end = 5 + count * head.getUint8(4);
        const planes = this.bytes.subarray(5, end);
        this.bytes = this.bytes.subarray(end);
        return {count, planes};
    }

    numbers() {
        const {count, planes} = this.column(), numbers = new Float64Array(count);
        for (let start = 0, scale = 1; start < planes.length; start += count, scale *= 256)
            for (let i = 0; i < count; i++)
                numbers[i] += planes[start + i] * scale;
        return numbers;
    }

    strings() {
        return new TextDecoder().decode(this.column().planes).split("\n").slice(0, -1);
    }

    tree() {
        const steps = this.numbers(), count = steps.length + 1;
        const labels = new Uint32Array(count), parents = new Uint32Array(count);
        const ends = new Uint32Array(count).fill(count);
        labels.set(this.numbers(), 1);
        for (let node = 1; node < count; node++) {
            let parent = node - 1;
            for (let left = steps[node - 1]; left > 0; left--, parent = parents[parent])
                ends[parent] = node;
            parents[node] = parent;
        }
        return {labels, parents, ends};
    }

    /** @returns {Series} */
    series() {
        const nodes = this.numbers();
        for (let i = 1; i < nodes.length; i++)
            nodes[i] += nodes[i - 1];
        return {nodes, threads: this.numbers(), values: this.numbers(), whole: this.numbers()[0]};
    }
}

/**
 * @param {string} base64
 * @returns {Promise<Profile>}
 */
async function unpackProfile(base64) {
    const from = new Unpacker(await inflate(base64));
    const tables = {names: from.strings(), objects: from.strings(), kinds: from.numbers(), threads: from.strings()};
    const tree = from.tree(), events = [];
    while (from.bytes.length)
        events.push({now: from.series(), before: from.series()});
    return {...tables, ...tree, events};
}

/**
 * @param {Profile} profile
 * @param {Series} series
 * @param {number} thread the only one to count, or -1
 * @returns {Sums} by node
 */
function sumNodes({parents}, {nodes, threads, values, whole}, thread) {
    const self = new Float64Array(parents.length);
    for (let i = 0; i < nodes.length; i++)
        if (thread < 0 || threads[i] === thread)
            self[nodes[i]] += values[i];
    const total = self.slice();
    for (let node = nodes.length ? parents.length - 1 : 0; node > 0; node--)
        total[parents[node]] += total[node];
    return {self, total, whole: thread < 0 ? whole : total[0]};
}

/**
 * Adds up nodes by a label that `labelOf` chooses, or -1. A stack counts once, however it recurses.
 * @param {Profile} profile
 * @param {Sums} sums by node
 * @param {(node: number) => number} labelOf
 * @returns {Sums} by label
 */
function sumLabels({names, ends}, sums, labelOf) {
    const self = new Float64Array(names.length), total = new Float64Array(names.length);
    const countedUntil = new Uint32Array(names.length);
    for (let node = 1; node < ends.length; node = sums.total[node] ? node + 1 : ends[node]) {
        const label = labelOf(node);
        if (label < 0)
            continue;
        self[label] += sums.self[node];
        if (node >= countedUntil[label]) {
            total[label] += sums.total[node];
            countedUntil[label] = ends[node];
        }
    }
    return {self, total, whole: sums.whole};
}
