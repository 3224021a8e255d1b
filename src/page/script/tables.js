// The tables of functions, of their callers and callees, and of threads.

const ROWS_AT_A_TIME = 200;

/**
 * @param {HTMLElement} row
 * @param {number} share
 */
function addShare(row, share) {
    addElement(row, "td", percent(share), "share").style.setProperty("--share", percent(share));
}

/**
 * @param {HTMLElement} row
 * @param {string} name
 * @param {() => void} open
 */
function addName(row, name, open) {
    row.onclick = open;
    return addElement(addElement(row, "td", "", "name"), "button", name);
}

/**
 * Fills a table a part at a time, as its button is pressed.
 * @param {"function" | "thread"} table
 * @param {number[]} items
 * @param {(row: HTMLElement, item: number) => void} fill
 */
function fillTable(table, items, fill) {
    const body = byId(`${table}-rows`), more = byId(`more-${table}s`);
    const addRows = () => {
        for (const item of items.splice(0, ROWS_AT_A_TIME))
            fill(addElement(body, "tr"), item);
        more.hidden = !items.length;
    };
    more.onclick = addRows;
    body.replaceChildren();
    addRows();
}

class Functions {
    /**
     * @param {View} view
     * @param {(id: string) => void} showSource
     */
    constructor(view, showSource) {
        const {profile} = view;
        this.view = view;
        this.showSource = showSource;
        this.now = sumLabels(profile, view.now, node => profile.labels[node]);
        this.before = sumLabels(profile, view.before, node => profile.labels[node]);
    }

    /** @param {number} label */
    change(label) {
        return this.view.change(this.now.self[label], this.before.self[label]);
    }

    /**
     * @param {string} order
     * @param {boolean[]} matches by label; empty without a search
     */
    draw(order, matches) {
        const {view, now} = this;
        const by = order === "total" ? now.total
            : order === "change" && view.compares ? now.self.map((_, label) => Math.abs(this.change(label))) : now.self;
        const labels = [...view.profile.names.keys()]
            .filter(label => (now.total[label] || view.compares && this.before.total[label]) && matches[label] !== false)
            .sort((a, b) => by[b] - by[a] || now.total[b] - now.total[a]);
        select("aside")[0].hidden = !labels.length;
        if (labels.length)
            this.choose(labels[0]);
        fillTable("function", labels, (row, label) => {
            const change = this.change(label);
            addShare(row, view.share(now.self[label]));
            addShare(row, view.share(now.total[label]));
            addElement(row, "td", signedPercent(change), `change ${change > 0 ? "worse" : "better"}`);
            addElement(row, "td", view.profile.objects[label], "object faint");
            addName(row, view.name(label), () => this.choose(label)).onfocus = () => this.choose(label);
        });
    }

    /** @param {number} chosen */
    choose(chosen) {
        const {view} = this, {labels, parents} = view.profile, source = `source-${view.event}-${chosen}`;
        byId("chosen").textContent = view.name(chosen);
        byId("chosen-facts").textContent = view.figures(this.now.total[chosen], this.before.total[chosen]);
        byId("to-source").hidden = !document.getElementById(source);
        byId("to-source").onclick = () => this.showSource(source);
        this.drawNeighbours("callers", node => labels[node] === chosen && parents[node] ? labels[parents[node]] : -1);
        this.drawNeighbours("callees", node => labels[parents[node]] === chosen && parents[node] ? labels[node] : -1);
    }

    /**
     * @param {string} id
     * @param {(node: number) => number} labelOf
     */
    drawNeighbours(id, labelOf) {
        const {view} = this, {total} = sumLabels(view.profile, view.now, labelOf);
        const labels = [...total.keys()].filter(label => total[label]).sort((a, b) => total[b] - total[a]);
        byId(id).replaceChildren();
        for (const label of labels.slice(0, ROWS_AT_A_TIME)) {
            const row = addElement(byId(id), "tr");
            addShare(row, view.share(total[label]));
            addName(row, view.name(label), () => {
                this.choose(label);
                (select(`#${id} button`)[0] || select("aside td button")[0]).focus();
            });
        }
    }
}

/**
 * @param {View} view
 * @param {string} search in lower case
 * @param {(thread: number) => void} choose
 */
function drawThreads(view, search, choose) {
    const {threads: names, events} = view.profile, {threads, values, whole} = events[view.event].now;
    const totals = new Float64Array(names.length);
    threads.forEach((thread, i) => totals[thread] += values[i]);
    const listed = [...names.keys()].filter(thread => totals[thread] && names[thread].toLowerCase().includes(search));
    fillTable("thread", listed.sort((a, b) => totals[b] - totals[a]), (row, thread) => {
        addShare(row, totals[thread] / whole);
        addElement(row, "td", view.amount(totals[thread]));
        addName(row, names[thread], () => choose(thread));
    });
}
