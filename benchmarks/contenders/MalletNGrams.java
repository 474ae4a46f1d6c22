import cc.mallet.topics.TopicalNGrams;
import cc.mallet.types.*;
import cc.mallet.util.Randoms;
import java.io.*;
import java.nio.file.*;

/**
 * MALLET's TopicalNGrams. It prints its tokens, its adjacent pairs, and the CPU seconds of a sweep.
 *
 * <p>Arguments: a file with a document a line, the topics, the sweeps to skip and those to time.
 * A word starts with + if it directly follows the one before.
 */
public class MalletNGrams {
    public static void main(String[] arguments) throws IOException {
        Alphabet words = new Alphabet(), bigrams = new Alphabet();
        InstanceList documents = new InstanceList(words, null);
        int tokens = 0, pairs = 0;
        for (String line : Files.readAllLines(Paths.get(arguments[0]))) {
            TokenSequence text = new TokenSequence();
            for (String word : line.split(" ")) {
                if (!word.startsWith("+") && !text.isEmpty())
                    text.get(text.size() - 1).setProperty(FeatureSequenceWithBigrams.deletionMark, "");
                text.add(new Token(word.replace("+", "")));
            }
            FeatureSequenceWithBigrams features = new FeatureSequenceWithBigrams(words, bigrams, text);
            for (int i = 0; i < features.getLength(); i++, tokens++)
                if (features.getBiIndexAtPosition(i) >= 0) pairs++;
            documents.add(new Instance(features, null, null, null));
        }
        int topics = Integer.parseInt(arguments[1]);
        int skipped = Integer.parseInt(arguments[2]), timed = Integer.parseInt(arguments[3]);
        // It prints one mark after each sweep, which is the only way to time the sweeps alone.
        double[] ends = new double[skipped + timed + 1];
        PrintStream out = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream()) {
            int sweep;

            @Override
            public void print(String text) {
                if (text.equals(".")) ends[sweep++] = Mallet.clock();
            }

            @Override
            public void print(int number) {
                print(".");
            }
        });
        new TopicalNGrams(topics).estimate(documents, ends.length, 0, 0, null, new Randoms(1));
        if (ends[skipped + timed] == 0) throw new IllegalStateException("Lost count of the sweeps");
        out.println(tokens + " " + pairs + " " + (ends[skipped + timed] - ends[skipped]) / timed);
    }
}
