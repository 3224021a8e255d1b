// What browsers have, and the types of TypeScript 4.8 lack.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
    constructor(format: "deflate");
}
