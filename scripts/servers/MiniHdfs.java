import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Runs a name node and a data node until it is killed. Its arguments are a folder, and settings as name=value. */
public class MiniHdfs {
  public static void main(String[] args) throws Exception {
    var settings = new HdfsConfiguration();
    for (int at = 1; at < args.length; at++) {
      String[] setting = args[at].split("=", 2);
      settings.set(setting[0], setting[1]);
    }
    var cluster = new MiniDFSCluster.Builder(settings, new File(args[0])).build();
    cluster.waitActive();
    int httpPort = cluster.getNameNode().getHttpAddress().getPort();
    System.out.println("ready " + httpPort + " " + cluster.getNameNodePort() + ".");
    Thread.currentThread().join();
  }
}
