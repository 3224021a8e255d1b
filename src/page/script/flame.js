// The flame graph. A box finds its children only once it is wide enough to be drawn.

const ROW_PIXELS = 18, LEAST_PIXELS = 2, LABELLED_PIXELS = 16, MAX_BOXES = 6000;

class Box {
    /**
     * @param {Box | null} parent
     * @param {number} label
     */
    constructor(parent, label) {
        this.parent = parent;
        this.label = label;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.value = this.before = this.node = 0;
        /** @type {number[]} inverted: for each of its stacks, the leaf and the next caller */
        this.stacks = [];
        /** @type {Box[] | null} */
        this.children = null;
    }
}

class Flame {
    /**
     * @param {View} view
     * @param {boolean} inverted
     */
    constructor(view, inverted) {
        this.view = view;
        this.inverted = inverted;
        this.root = this.zoomed = this.cursor = new Box(null, -1);
        this.root.value = view.now.total[0];
        this.root.before = view.before.total[0];
        for (let node = 1; inverted && node < view.now.self.length; node++)
            if (view.now.self[node] || view.before.self[node])
                this.root.stacks.push(node, node);
        /** @type {Map<Box, HTMLElement>} */
        this.drawn = new Map();
    }

    /** @param {Box} box */
    callees(box) {
        const {now, before, profile: {labels, ends}} = this.view, children = [];
        for (let node = box.node + 1; node < ends[box.node]; node = ends[node])
            children.push(Object.assign(new Box(box, labels[node]),
                {node, value: now.total[node], before: before.total[node]}));
        return children;
    }

    /** @param {Box} box */
    callers(box) {
        const {now, before, profile: {labels, parents}} = this.view;
        /** @type {Map<number, Box>} */
        const children = new Map();
        for (let i = 0; i < box.stacks.length; i += 2) {
            const leaf = box.stacks[i], node = box.stacks[i + 1];
            const child = children.get(labels[node]) || new Box(box, labels[node]);
            children.set(child.label, child);
            child.value += now.self[leaf];
            child.before += before.self[leaf];
            if (parents[node])
                child.stacks.push(leaf, parents[node]);
        }
        box.stacks = [];
        return [...children.values()];
    }

    /** @param {Box} box */
    children(box) {
        const {names} = this.view.profile;
        box.children = box.children || (this.inverted ? this.callers(box) : this.callees(box))
            .filter(child => child.value)
            .sort((a, b) => b.value - a.value || (names[a.label] < names[b.label] ? -1 : 1));
        return box.children;
    }

    /** @param {Box} box */
    describe(box) {
        const object = this.view.profile.objects[box.label];
        return `${this.view.name(box.label)} · ${object ? `${object} · ` : ""}${this.view.figures(box.value, box.before)}`;
    }

    /**
     * @param {Box} box
     * @param {HTMLElement} element
     */
    colour(box, element) {
        if (this.view.compares) {
            const change = this.view.change(box.value, box.before);
            element.classList.add(change > 0 ? "grew" : "shrank");
            element.style.setProperty("--by", Math.min(Math.sqrt(5 * Math.abs(change)), 1).toFixed(2));
        } else if (box.parent) {
            element.classList.add(`kind${this.view.profile.kinds[box.label] >> 1}`);
            element.style.setProperty("--shade", String(box.label * 7 % 11));
        }
    }

    /** @param {boolean[]} matches by label */
    draw(matches) {
        const frames = byId("frames"), pixels = frames.clientWidth, into = document.createDocumentFragment();
        const queue = [{box: this.zoomed, x: 0, width: 1}];
        for (let next = 0; next < queue.length && queue.length < MAX_BOXES; next++) {
            let {x} = queue[next];
            for (const box of this.children(queue[next].box)) {
                const width = box.value / this.zoomed.value;
                if (width * pixels >= LEAST_PIXELS)
                    queue.push({box, x, width});
                x += width;
            }
        }
        frames.style.height = `${(queue[queue.length - 1].box.depth + 1) * ROW_PIXELS}px`;
        for (let box = this.zoomed.parent; box; box = box.parent)
            queue.push({box, x: 0, width: 1});
        this.drawn.clear();
        for (const {box, x, width} of queue) {
            const element = addElement(into, "div", width * pixels < LABELLED_PIXELS ? "" : this.view.name(box.label));
            element.style.cssText = `left:${100 * x}%;width:${100 * width}%;top:${box.depth * ROW_PIXELS}px`;
            element.setAttribute("role", "treeitem");
            element.classList.toggle("above", box.depth < this.zoomed.depth);
            element.classList.toggle("match", Boolean(matches[box.label]));
            element.onpointerenter = () => byId("status").textContent = element.title = this.describe(box);
            element.onclick = () => this.zoom(box, matches);
            this.colour(box, element);
            this.drawn.set(box, element);
        }
        frames.replaceChildren(into);
        this.point(this.drawn.has(this.cursor) ? this.cursor : this.zoomed);
    }

    /** @param {Box} box */
    point(box) {
        const element = this.drawn.get(box);
        if (!element)
            return;
        select("#cursor").forEach(old => old.removeAttribute("id"));
        this.cursor = box;
        element.id = "cursor";
        element.setAttribute("aria-level", String(box.depth + 1));
        element.scrollIntoView({block: "nearest"});
        byId("frames").setAttribute("aria-activedescendant", element.id);
        byId("status").textContent = this.describe(box);
    }

    /**
     * @param {Box} box
     * @param {boolean[]} matches
     */
    zoom(box, matches) {
        this.zoomed = this.cursor = box;
        this.draw(matches);
    }

    /**
     * @param {string} key
     * @param {boolean[]} matches
     * @returns {boolean} whether it was one of the graph's
     */
    press(key, matches) {
        const row = [...this.drawn.keys()].filter(box => box.depth === this.cursor.depth);
        /** @type {Record<string, Box | null | undefined>} */
        const moves = {
            ArrowUp: this.cursor.parent,
            ArrowDown: this.children(this.cursor)[0],
            ArrowLeft: row[row.indexOf(this.cursor) - 1],
            ArrowRight: row[row.indexOf(this.cursor) + 1],
        };
        const next = moves[key];
        if (key === "Enter")
            this.zoom(this.cursor, matches);
        else if (next)
            this.point(next);
        return key === "Enter" || key in moves;
    }
}
