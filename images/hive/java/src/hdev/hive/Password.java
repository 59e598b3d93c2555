package hdev.hive;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.MessageDigest;
import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** Admits any user who has the cluster's password. A query can run code, so the port alone must not be enough. */
public final class Password implements PasswdAuthenticationProvider {
  @Override
  public void Authenticate(String user, String password) throws AuthenticationException {
    byte[] expected;
    try {
      expected = Files.readAllBytes(ClientFolder.SHARED.resolve("password"));
    } catch (IOException unreadable) {
      throw new AuthenticationException("The password's file cannot be read", unreadable);
    }
    if (!MessageDigest.isEqual(expected, password.getBytes(StandardCharsets.UTF_8))) {
      throw new AuthenticationException("The password is wrong. HIVE_URL in `hdev env` has the right one.");
    }
  }
}
