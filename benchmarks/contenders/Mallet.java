import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.WorkerRunnable;
import cc.mallet.types.Alphabet;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.*;
import java.util.logging.Level;

/**
 * MALLET's LDA, answering the requests that serve.py describes.
 *
 * <p>Each call of estimate() restarts the random numbers and the burn-in. So it is called once, and
 * waits for requests at the end of the step that learns the priors, every tenth sweep.
 */
public class Mallet extends ParallelTopicModel {
    static final int BURN_IN = 20, INTERVAL = 10;
    static final BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));

    boolean serving;
    int sweeps = BURN_IN, goal;
    double began;

    Mallet(Path folder, int topics) throws IOException {
        super(topics, 5.0, DEFAULT_BETA); // the defaults of `mallet train-topics`
        setNumThreads(1);
        setRandomSeed(1);
        setBurninPeriod(BURN_IN);
        setOptimizeInterval(INTERVAL);
        setTopicDisplay(0, 0);
        printLogLikelihood = false;
        InstanceList documents = read(folder);
        began = clock();
        addInstances(documents);
    }

    public static void main(String[] arguments) {
        try {
            serve(arguments);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void serve(String[] arguments) throws IOException {
        logger.setLevel(Level.OFF);
        Mallet tiny = new Mallet(Paths.get(arguments[0]), Integer.parseInt(arguments[1]));
        tiny.setNumIterations(200);
        tiny.estimate();
        tiny = null;
        System.gc();
        System.out.println(0);

        String[] request = next();
        Mallet model = new Mallet(Paths.get(request[1]), Integer.parseInt(arguments[1]));
        System.out.println(model.totalTokens);
        model.serving = true;
        model.goal = Integer.parseInt(next()[1]);
        model.setNumIterations(Integer.MAX_VALUE);
        model.estimate();
    }

    @Override
    public void optimizeBeta(WorkerRunnable[] workers) {
        super.optimizeBeta(workers);
        sweeps += INTERVAL;
        if (!serving || sweeps < goal) return;
        if (sweeps > goal) throw new IllegalArgumentException("Cannot stop at sweep " + goal);
        System.out.println(clock() - began);
        try {
            String[] request = next();
            for (; request[0].equals("save"); request = next()) save(request[1]);
            goal += Integer.parseInt(request[1]);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        began = clock();
    }

    void save(String path) throws IOException {
        try (OutputStream file = new FileOutputStream(path)) {
            write(file, alpha);
            for (double[] topic : getTopicWords(true, true)) write(file, topic);
        }
        System.out.println(0);
    }

    /** This thread's CPU seconds and the collector's. The compiler's threads are not charged. */
    static double clock() {
        long collecting = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(collector -> collector.getCollectionTime()).sum();
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9 + collecting / 1e3;
    }

    static String[] next() throws IOException {
        String line = requests.readLine();
        if (line == null) System.exit(0);
        return line.split(" ", 2);
    }

    static InstanceList read(Path folder) throws IOException {
        Alphabet words = new Alphabet();
        for (String word : Files.readAllLines(folder.resolve("vocabulary"))) words.lookupIndex(word);
        InstanceList documents = new InstanceList(words, null);
        try (DataInputStream tokens = open(folder.resolve("words"));
                DataInputStream lengths = open(folder.resolve("document_lengths"))) {
            while (lengths.available() > 0) {
                int[] ids = new int[Integer.reverseBytes(lengths.readInt())];
                for (int i = 0; i < ids.length; i++) ids[i] = Integer.reverseBytes(tokens.readInt());
                documents.add(new Instance(new FeatureSequence(words, ids), null, null, null));
            }
        }
        return documents;
    }

    static DataInputStream open(Path path) throws IOException {
        return new DataInputStream(new BufferedInputStream(new FileInputStream(path.toFile())));
    }

    static void write(OutputStream file, double[] values) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(8 * values.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asDoubleBuffer().put(values);
        file.write(bytes.array());
    }
}
