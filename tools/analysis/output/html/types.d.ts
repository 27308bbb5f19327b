/* The types of the data that the C code in this folder writes, and of the page's own objects. Times
 * are in nanoseconds. In a list of numbers, a "row" is what data_row_items writes and row.js
 * reads. */

interface PageData {
    /**
     * For each node below the root: how many nodes back its parent is, its function, how many pruned
     * paths it stands for, and its row.
     */
    tree: number[];
    /** For each edge: the caller or -1, the callee, and the rows of --callers and of --callees. */
    edges: number[];
    functions: FunctionData[];
    total: number[];
    prunedFunctions: {count: number; row: number[]};
    timeline?: TimelineData;
    noTimeline?: string;
    difference?: DifferenceData;
    locks?: UsageData<LockData>;
    allocations?: UsageData<AllocationData>;
    allocationTree?: UsageData<AllocationData>;
    lines?: {pruned: number; rows: LineData[]};
    overview: OverviewData;
}

interface OverviewData {
    version: string;
    processes: {program: string; host: string; trace: string; pid: number; arguments: string[]}[];
    processCount: number;
    threadCount: number;
    pathCount: number;
    startMs: number;
    from: number;
    to: number;
    ended: string;
    complete: boolean;
    hasClock: boolean;
    hasSummary: boolean;
    isSampled: boolean;
    raw: boolean;
    running: boolean;
    hasFolded: boolean;
    omitsSource: boolean;
    hasValues: boolean;
    /** The name of the row of time outside traced functions, if a window may have that row. */
    outside: string | null;
    noCaller: string;
    /** The options that left events or functions out, apart from the window. */
    narrowing: [option: string, value: string][];
    hasWindow: boolean;
    tinyNs: number;
    lifetime: number;
    sampleNs: number;
    /** The members of struct slowdown. */
    tracedThreads: number;
    allProcesses: Partial<Times>;
    doubtNs: number;
    untimed: [ns: number, running: number];
    /** The meaning of each mark, by its bit. */
    legends: string[];
    warnings: string[];
}

interface FunctionData {
    id: number;
    label: string;
    signature?: string;
    module: string | null;
    file: string | null;
    line: number;
    isZone?: boolean;
    isLibrary?: boolean;
    overlaps?: boolean;
    /** What a row such as "(more paths)" stands for. */
    note?: string;
    row?: number[];
    prunedCallers?: number;
    prunedCallees?: number;
    latency?: LatencyData;
    slowest?: [byDuration: CallsData, byRunning: CallsData];
    source?: {state: SourceState; cut: boolean; hasEnd: boolean; lines: string[]};
}

/** A row of --by-line. */
interface LineData {
    fn: number;
    /** null for the part of the function's time whose lines are unknown. */
    file: string | null;
    line: number;
    isInOwnFile: boolean;
    row: number[];
}

interface UsageData<Item> {
    pruned: number;
    /** Of all rows together. */
    bytes: number;
    rows: Item[];
}

/** A row of --locks. `lock` names the holder too. */
interface LockData {
    fn: number;
    lock: string;
    waiting: number;
    waits: number;
}

/** A row of --allocations. That of what no function allocated has a label. */
interface AllocationData {
    fn: number;
    label?: string;
    depth: number;
    inclusive: number;
    bytes: number;
    count: number;
    live: number;
    peak: number;
}

type SourceState = 'unreadable' | 'verified' | 'changed' | 'older' | 'newer';

interface LatencyData {
    percentiles: Record<string, number>;
    withoutDuration: number;
    /** For each bar: the shortest duration that belongs to it, and its number of calls. */
    bars: number[];
}

interface TimelineData {
    from: number;
    step: number;
    sharesPerCall: number;
    /**
     * For each node of slices.h: how many nodes back its parent is, or 0 for a process; its
     * function; and 1 if it is timed.
     */
    nodes: number[];
    clocks: ClockData[];
    /**
     * For each step of a process: the step, its node, its calls, and their mean inner, outer and
     * untimed cost and the uncertainty of that, in ticks.
     */
    costs: number[];
    /**
     * For each node that a step uses: its distance from the previous one, and the `stands`, calls
     * and ticks of its slice_part.
     */
    steps: number[][];
    /** The same with the other figures, for the nodes that have any. */
    details: number[][];
    /** For each function with pruned paths: its id, and the steps that may have them. */
    lacks: number[];
    lanes: LaneData[];
    prunedLanes: number;
    shortestCall: number;
    calls: CallsData;
}

/** So many ticks take so many nanoseconds in the process whose node is `root`. */
interface ClockData {
    root: number;
    ticks: number;
    ns: number;
    hits: number;
    sampledCost: number;
}

interface LaneData {
    thread: number;
    name: string;
    rank?: number;
    row: number[];
    isCoarse: boolean;
    /**
     * For each stretch: its first step, its number of steps, and the percentages of running, of
     * waiting, and of the tracer's time.
     */
    activity: number[];
    /** The stretches whose events were not recorded. */
    gaps: number[];
}

interface CallsData {
    /**
     * For each call: its thread, function and depth; its start since the previous call's start; its
     * duration; how long it was switched out, waited and was stalled; and 1 if it is cut.
     */
    numbers: number[];
    /** What else is known about some calls. */
    notes: [call: number, term: string, text: string][];
}

/** The texts are the cells of the command line's table. */
type Change = [
    base: number | null,
    now: number | null,
    isReal: boolean,
    baseText: string,
    nowText: string,
    changeText: string,
    percent: string,
    noise: string,
];

interface ChangedRow {
    /** In the data this is -1 for a row that has vanished, which has a label and a place instead. */
    fn: number;
    label?: string;
    module?: string | null;
    file?: string | null;
    line?: number;
    depth: number;
    status: string;
    calls: Change;
    exclusive: Change;
    inclusive: Change;
}

interface DifferenceData {
    base: string;
    /** The sentences above and below the command line's table. */
    totals: string;
    counts: string;
    hasNoise: boolean;
    shortfalls: string[];
    paths: {pruned: number; rows: ChangedRow[]};
    functions: {pruned: number; rows: ChangedRow[]};
}

/** A struct times, with the most that untimed calls may add to it. */
interface Times {
    raw: number;
    net: number;
    waiting: number;
    blocked: number;
    preempted: number;
    below: number;
    above: number;
    untimed: number;
    untimedRunning: number;
    /** The most by which pruning may have changed the net time. */
    roughness: number;
}

type Which = 'exclusive' | 'inclusive';

interface Row extends Record<Which, Times> {
    calls: number;
    untimedCalls: number;
    recursiveCalls: number;
    /** The most that untimed callees may have taken of the exclusive time. */
    untimedCallees: number;
    open: boolean;
    lowerBound: boolean;
    leadsBack: boolean;
    sampled: boolean;
    /** Some of its paths were pruned, so all its figures are too low. */
    isPartial: boolean;
}

/** A time as it was measured, and the range in which the untraced program's time lies. */
interface Bounds {
    low: number;
    time: number;
    high: number;
}

interface Figure {
    /** With the signs of its marks. */
    text: string;
    marks: number;
    /** The value to sort by. */
    rank: number;
    exact?: string;
}

type Facts = [term: string | Node, value: string | Node][];

/** The mean costs of a process's hooks in a range, in ticks. */
interface Timing extends ClockData {
    calls: number;
    inner: number;
    outer: number;
    untimed: number;
    uncertainty: number;
}

/** A node's sums in ticks, as in net_time.h's struct subtree, and the times made from them. */
interface Counts extends Record<Which, Times> {
    ticks: number;
    stall: number;
    wait: number;
    blocked: number;
    preempted: number;
    /** In calls. */
    spared: number;
    /** What value events cost. */
    values: number;
    calls: number;
    timedCallees: number;
    untimedCallees: number;
    carried: number;
    allTimed: number;
    allUntimed: number;
    allSpared: number;
    allValues: number;
}

interface Call {
    thread: number;
    fn: number;
    depth: number;
    start: number;
    end: number;
    /** Without the time in which other fibers ran, as tables count it. */
    duration: number;
    running: number;
    waiting: number;
    stall: number;
    isCut: boolean;
    notes: [string, string][];
}

interface Track {
    name: string;
    row: Row;
    lanes: LaneData[];
    calls: Call[];
    /** Only a group has threads. `inner` are the tracks that it shows when it is open. */
    threads?: Track[];
    inner?: Track[];
    isOpen?: boolean;
    standsOut?: boolean;
    activity?: Float32Array;
}

interface Place {
    children?: Map<number, Place>;
    isUnfolded?: boolean;
}

/** A node of a call tree, in any direction. */
interface Frame {
    fn: number;
    label: string;
    parent: Frame | null;
    depth: number;
    place: Place;
    row: Row;
    children: Frame[];
    /** Fills in the children, which a bottom-up tree makes only on demand. */
    grow?: () => void;
    /** In a frame of pruned paths: the untimed calls whose time is its own, and not its caller's. */
    deepUntimedCalls?: number;
    changed?: ChangedRow;
    allocated?: AllocationData;
}

interface FunctionRow {
    fn: number;
    label: string;
    row: Row;
}

type Side = 'caller' | 'callee';

/** The rows of the whole run, or of a range of it. */
interface Scope {
    topDown: Frame;
    bottomUp?: Frame;
    total: Row;
    rows: FunctionRow[];
    /** The sum of the tree's pruned paths. */
    pruned: Row | null;
    /** The functions whose rows lack pruned paths. */
    lacking: Set<number>;
    /** The time of all processes, and the most that all untimed calls may have taken. */
    recorded: Times;
    untimed: number;
    untimedRunning: number;
}

type Direction = 'down' | 'up' | 'difference' | 'bytes';

/** A stretch of the timeline: its first step, and the step after its last. */
type Steps = [number, number];

interface Switches {
    raw: boolean;
    running: boolean;
}

interface State extends Switches {
    direction: Direction;
    widths: 'now' | 'base';
    table: 'functions' | 'tree' | 'changes';
    search: string;
    selected: number;
    /** The frame and the call that the user last picked. They may be of another function. */
    frame: Frame | null;
    call: Call | null;
    range: Steps | null;
    dark: boolean;
}

interface Column<Item> {
    title: string;
    kind: 'name' | 'time' | 'count' | 'share' | 'bar';
    /** The columns that are needed least give way first. */
    need: number;
    cell: (item: Item) => string | Node;
    /** Gives the value to sort by. A column without it cannot be sorted. */
    key?: (item: Item) => number | string;
}

/** What the flame graph shows. Where it is given several frames, none contains another. */
interface Graph {
    root(): Frame;
    widthOf(frame: Frame): number;
    colorOf(frame: Frame): string;
    /** The part of a frame's width that it has at least, from 0 to 1. */
    surePartOf?(frame: Frame): number;
    figureOf(frames: Frame[]): string | Node;
    shareOf(frames: Frame[]): string;
    factsOf(frames: Frame[]): Facts;
    note(): string;
    emptyText: string;
}

/** A box is what d3-flame-graph draws. A merged one stands for frames without a box of their own. */
interface Box {
    name: string;
    value: number;
    children: Box[];
    frames: Frame[];
    isMerged: boolean;
    parent: Box | null;
    element?: SVGGElement;
}

interface FlameChart {
    (selection: unknown): void;
    width(pixels: number): FlameChart;
    cellHeight(pixels: number): FlameChart;
    inverted(rootOnTop: boolean): FlameChart;
    transitionDuration(ms: number): FlameChart;
    tooltip(tip: object): FlameChart;
}

interface D3Selection {
    datum(data: Box): D3Selection;
    call(chart: FlameChart): D3Selection;
    selectAll(selector: string): D3Selection;
    interrupt(): D3Selection;
    each(visit: (this: SVGGElement, node: {data: Box}) => void): D3Selection;
}

declare const flamegraph: {default(): FlameChart};
declare const d3: {
    select(element: Element): D3Selection;
    ticks(from: number, to: number, count: number): number[];
};
