/* The data that the C code beside this file writes, and the page's own shapes. Times are in
 * nanoseconds. A "cost" in a list is four numbers: calls, then raw, net and waiting time. */

interface PageData {
    /** For each node: how far back its parent is, function, pruned paths, own and pruned cost. */
    tree: number[];
    /** For each: caller or -1, callee, and the two costs of an Edge. */
    edges: number[];
    prunedEdges: number;
    functions: FunctionData[];
    prunedFunctions: {count: number; cost: number[]};
    timeline?: TimelineData;
    noTimeline?: string;
    difference?: DifferenceData;
    overview: OverviewData;
}

interface OverviewData {
    version: string;
    processes: {program: string; host: string; trace: string; pid: number; arguments: string[]}[];
    processCount: number;
    threadCount: number;
    pathCount: number;
    startMs: number;
    elapsed: number;
    ended: string;
    complete: boolean;
    hasClock: boolean;
    hasSummary: boolean;
    isSampled: boolean;
    raw: boolean;
    running: boolean;
    warnings: string[];
}

interface FunctionData {
    id: number;
    label: string;
    signature?: string;
    module: string | null;
    file: string | null;
    line: number;
    totals?: Marks & {exclusive: number[]; inclusive: number[]};
    latency?: LatencyData;
    source?: {state: SourceState; cut: boolean; lines: string[]};
}

type SourceState = 'unreadable' | 'verified' | 'changed' | 'older' | 'newer';

interface Marks {
    untimed: number;
    open: boolean;
    lowerBound: boolean;
    exclusiveUncertain: boolean;
    inclusiveUncertain: boolean;
}

interface LatencyData {
    min: number;
    p50: number;
    p90: number;
    p99: number;
    p999: number;
    max: number;
    /** For each: the least duration that it takes, and its calls. */
    bars: number[];
}

interface TimelineData {
    from: number;
    step: number;
    hasFibers: boolean;
    misplaced: number;
    /** For each: how far back its parent is, and its function. */
    nodes: number[];
    /** For each used slot: how far on it is, and its cost. A node's own slot precedes its pruned. */
    buckets: number[][];
    shortestCall: number;
    lanes: LaneData[];
}

interface LaneData {
    /** null if threads share it. */
    name: string | null;
    threads: number;
    isWaiting: boolean;
    cost: number[];
    /** For each bucket, in percent of its width: running, waiting, not recorded. */
    activity: number[];
    /**
     * For each: function, depth, start since the previous start, duration, time switched out, and 1
     * if it is cut.
     */
    calls: number[];
}

interface DrawnCall {
    fn: number;
    depth: number;
    start: number;
    duration: number;
    /** The duration without the time in which other fibers ran, as tables count it. */
    inclusive: number;
    /** Its entry or its exit is not among the events, so it lasted longer. */
    isCut: boolean;
}

type Change = [base: number | null, now: number | null, verdict: string];

interface Changes {
    calls: Change;
    exclusive: Change;
    inclusive: Change;
}

interface ChangedRow extends Changes {
    /** -1 for what vanished, which has a label instead. */
    fn: number;
    label?: string;
    depth: number;
    presence: string;
}

interface DifferenceData extends Changes {
    base: string;
    baseRuns: number;
    newRuns: number;
    paths: {pruned: number; rows: ChangedRow[]};
    functions: {pruned: number; rows: ChangedRow[]};
}

interface Cost {
    calls: number;
    raw: number;
    net: number;
    waiting: number;
}

/** A node of a call tree, in either direction. */
interface Frame {
    fn: number;
    label: string;
    parent: Frame | null;
    depth: number;
    /** Both have the frame's own calls. */
    exclusive: Cost;
    inclusive: Cost;
    children: Frame[];
    /** Fills in the children, which a bottom-up tree makes only on demand. */
    grow?: () => void;
    changed?: ChangedRow;
}

interface FunctionRow {
    fn: number;
    label: string;
    exclusive: Cost;
    inclusive: Cost;
    marks?: Marks;
}

interface Edge {
    caller: number;
    callee: number;
    /** As in --callers and --callees, whose times add up under recursion. */
    asCaller: Cost;
    asCallee: Cost;
}

/** The figures of the whole run, or of a range of it. */
interface Scope {
    topDown: Frame;
    bottomUp?: Frame;
    total: Cost;
    /** The time of pruned paths. */
    pruned: Cost;
    rows: FunctionRow[];
    edges: Edge[];
}

type Direction = 'down' | 'up' | 'difference';

interface State {
    raw: boolean;
    running: boolean;
    direction: Direction;
    widths: 'now' | 'base';
    table: 'functions' | 'tree' | 'changes';
    search: string;
    selected: number;
    /** The first bucket, and the one after the last. */
    range: [number, number] | null;
    dark: boolean;
}

interface Column<Row> {
    title: string;
    kind: 'name' | 'time' | 'count' | 'share';
    cell: (row: Row) => string | Node;
    /** What it sorts by, if it does. */
    key?: (row: Row) => number | string;
    /** It gives way in a narrow window. */
    optional?: boolean;
}

/** What d3-flame-graph draws. A box without a frame stands for others that got no box. */
interface Box {
    name: string;
    value: number;
    children: Box[];
    frame: Frame | null;
    parent: Box | null;
    others?: Frame[];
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
