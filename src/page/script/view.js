// What is being looked at, and how its figures are spelled. Names reach the page only as text nodes.

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
    return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function select(selector) {
    return Array.from(document.querySelectorAll(selector));
}

/**
 * @param {Element | DocumentFragment} parent
 * @param {string} tag
 */
function addElement(parent, tag, text = "", className = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    element.className = className;
    return element;
}

const WORDS = document.body.dataset;
/** @type {Record<string, [number, string[]]>} */
const SCALES = {ns: [1000, ["ns", "µs", "ms", "s"]], bytes: [1024, ["bytes", "KiB", "MiB", "GiB", "TiB"]]};

/** @param {number} share */
function percent(share) {
    return `${(100 * share).toFixed(2)}%`;
}

/** @param {number} change */
function signedPercent(change) {
    return (change <= -0.00005 ? "−" : "+") + percent(Math.abs(change));
}

/** One event, of one thread or all. */
class View {
    /**
     * @param {Profile} profile
     * @param {HTMLOptionElement} option the event's
     * @param {number} thread or -1
     */
    constructor(profile, option, thread) {
        this.profile = profile;
        this.event = option.index;
        this.thread = thread;
        this.unit = option.dataset.unit || WORDS.samples || "";
        this.now = sumNodes(profile, profile.events[this.event].now, thread);
        // Another run has other threads, so its baseline is of them all.
        this.before = sumNodes(profile, profile.events[this.event].before, -1);
        this.canCompare = "baseline" in option.dataset && thread < 0;
        /** This profile's whole as a multiple of the baseline's; 0 if they have no unit in common. */
        this.growth = Number(option.dataset.growth || 0);
    }

    get compares() {
        return this.canCompare && inputById("compare").checked;
    }

    /** @param {number} value */
    share(value) {
        return value / this.now.whole || 0;
    }

    /**
     * @param {number} value
     * @param {number} before
     */
    change(value, before) {
        const growth = inputById("by-share").checked ? 1 : this.growth || 1;
        return this.share(value) * growth - (before / this.before.whole || 0);
    }

    /** @param {number} value */
    amount(value) {
        const [step, units] = Array.isArray(SCALES[this.unit]) ? SCALES[this.unit] : [1, [this.unit]];
        let power = 0;
        for (; value >= step && power + 1 < units.length; power++)
            value /= step;
        return `${power ? value.toFixed(2) : value.toLocaleString(document.documentElement.lang)} ${units[power]}`;
    }

    /** @param {number} label or -1 for the root */
    name(label) {
        if (label < 0)
            return WORDS.all || "";
        return this.profile.names[label] + (this.profile.kinds[label] % 2 ? ` (${WORDS.inlined})` : "");
    }

    /**
     * @param {number} value
     * @param {number} before
     */
    figures(value, before) {
        const change = this.compares ? ` · ${signedPercent(this.change(value, before))}` : "";
        return `${percent(this.share(value))} · ${this.amount(value)}${change}`;
    }

    /**
     * The share of the stacks that hold a matching function.
     * @param {boolean[]} matches by label
     */
    matchedShare(matches) {
        const {labels, ends} = this.profile;
        let sum = 0;
        for (let node = 1; node < ends.length; node = matches[labels[node]] ? ends[node] : node + 1)
            if (matches[labels[node]])
                sum += this.now.total[node];
        return this.share(sum);
    }
}
