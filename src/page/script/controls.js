// Ties the tabs, the switches and the keys to what is drawn.

class Page {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.events = /** @type {HTMLSelectElement} */ (byId("event"));
        this.tab = "flame";
        this.order = "self";
        /** @type {boolean[]} by label; empty without a search */
        this.matches = [];
        this.view = new View(profile, this.events.options[0], -1);
        this.flame = new Flame(this.view, false);
        /** @type {Functions | null} made when it first shows */
        this.functions = null;
    }

    /** @param {number} thread or -1 */
    look(thread) {
        this.view = new View(this.profile, this.events.selectedOptions[0], thread);
        this.flame = new Flame(this.view, inputById("invert").checked);
        this.functions = null;
        this.draw();
    }

    drawControls() {
        const {view} = this, {summary = "", baseline = ""} = this.events.selectedOptions[0].dataset;
        byId("summary").textContent = summary;
        byId("baseline").textContent = view.compares ? baseline : "";
        byId("matched").textContent =
            this.matches.length ? `${WORDS.matched} ${percent(view.matchedShare(this.matches))}` : "";
        byId("thread").hidden = view.thread < 0;
        byId("thread").textContent = `${this.profile.threads[view.thread]} ×`;
        document.body.classList.toggle("can-compare", view.canCompare);
        document.body.classList.toggle("compares", view.compares);
        byId("by-share-switch").hidden = !view.compares || !view.growth;
        for (const tab of select("[role=tab]")) {
            const panel = byId(tab.getAttribute("aria-controls") || "");
            panel.hidden = panel.id !== this.tab;
            tab.setAttribute("aria-selected", String(!panel.hidden));
        }
        for (const heading of select("[data-order]"))
            heading.setAttribute("aria-pressed", String(heading.dataset.order === this.order));
        for (const listing of select("[data-event]"))
            listing.hidden = Number(listing.dataset.event) !== view.event;
    }

    draw() {
        const search = inputById("search").value.toLowerCase();
        const {names, objects} = this.profile;
        this.matches = search ? names.map((name, i) => `${name}\n${objects[i]}`.toLowerCase().includes(search)) : [];
        this.drawControls();
        byId("status").textContent = "";
        if (this.tab === "flame") {
            this.flame.draw(this.matches);
        } else if (this.tab === "functions") {
            this.functions = this.functions || new Functions(this.view, id => {
                this.show("source");
                byId(id).focus();
            });
            this.functions.draw(this.order, this.matches);
        } else if (this.tab === "threads") {
            drawThreads(this.view, search, thread => {
                this.look(thread);
                this.show("flame");
            });
        }
    }

    /** @param {string} tab */
    show(tab) {
        this.tab = tab;
        select("main")[0].scrollTop = 0;
        this.draw();
        this.focusPanel();
    }

    focusPanel() {
        (select(`#${this.tab} tbody button, #${this.tab} [role=tree]`)[0] || byId(this.tab)).focus();
    }

    goBack() {
        const search = inputById("search");
        if (search.value) {
            search.value = "";
            this.show(this.tab);
        } else if (this.tab === "flame" && this.flame.zoomed.parent) {
            this.flame.zoom(this.flame.root, this.matches);
        } else if (this.view.thread >= 0) {
            this.look(-1);
        }
    }

    /**
     * @param {string} key
     * @param {Element} focused
     * @returns {boolean} whether it meant anything
     */
    press(key, focused) {
        const row = focused.closest("tbody tr");
        /** @type {Record<string, (() => void) | undefined>} */
        const actions = {"Escape": () => this.goBack()};
        if (focused.id === "search") {
            actions.Enter = () => this.focusPanel();
        } else {
            select("[role=tab]").forEach((tab, index) => actions[index + 1] = () => tab.click());
            Object.assign(actions, {
                "/": () => inputById("search").focus(),
                "i": () => byId("invert").click(),
                "c": () => byId("compare").click(),
                "s": () => byId("by-share").click(),
                "d": () => byId("dark").click(),
                "e": () => {
                    this.events.selectedIndex = (this.view.event + 1) % this.events.length;
                    this.look(this.view.thread);
                    this.focusPanel();
                },
            });
        }
        if (row && (key === "ArrowDown" || key === "ArrowUp")) {
            const next = key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling;
            actions[key] = () => (next || row).querySelectorAll("button").forEach(button => button.focus());
        }
        const action = actions[key];
        if (action)
            action();
        const isFlames = this.tab === "flame" && !focused.matches("button, select, #search");
        return Boolean(action) || isFlames && this.flame.press(key, this.matches);
    }

    listen() {
        for (const tab of select("[role=tab]"))
            tab.onclick = () => this.show(tab.getAttribute("aria-controls") || "");
        for (const heading of select("[data-order]"))
            heading.onclick = () => {
                this.order = heading.dataset.order || "";
                this.draw();
            };
        this.events.onchange = byId("invert").onchange = () => this.look(this.view.thread);
        byId("search").oninput = byId("compare").onchange = byId("by-share").onchange = () => this.draw();
        window.onresize = () => this.draw();
        byId("thread").onclick = () => this.look(-1);
        byId("dark").onchange = () =>
            document.documentElement.dataset.theme = inputById("dark").checked ? "dark" : "light";
        document.onkeydown = event => {
            const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
            if (isPlain && this.press(event.key, document.activeElement || document.body))
                event.preventDefault();
        };
    }
}

unpackProfile(byId("data").textContent || "").then(profile => {
    const page = new Page(profile);
    page.events.hidden = page.events.length < 2;
    inputById("dark").checked = matchMedia("(prefers-color-scheme: dark)").matches;
    select("nav, footer").forEach(bar => bar.hidden = false);
    page.listen();
    page.show("flame");
    document.body.classList.add("ready");
});
